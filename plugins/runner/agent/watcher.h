/* The main thread of a worker, which notices that a call has blocked.
 *
 * It is always runnable in the idle scheduling class, on the leader's CPU. So it costs next to
 * nothing while calls run, and gets the CPU at the moment when they all sleep: no timer is set,
 * and no time is lost. */
#pragma once

#include "worker.h"

_Noreturn void watch(worker* worker);
