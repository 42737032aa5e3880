#include "watcher.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "code.h"

/* How long things may sleep before the program goes on without them. */
#define PATIENCE_FOR_A_CALL MILLISECONDS(50)
#define PATIENCE_AT_THE_END MILLISECONDS(200)
#define PATIENCE_FOR_THE_AGENT MILLISECONDS(8)
/* An uninterruptible sleep waits for RCU or a disk, and later calls need what comes of it. */
#define PATIENCE_UNINTERRUPTIBLE MILLISECONDS(250)
#define FOR_EVER INT64_MAX
#define SHORTEST_STALL MILLISECONDS(12)

/* In the order of how much reason they give to wait. */
typedef enum activity { GONE, BLOCKED, UNINTERRUPTIBLE, RUNNING } activity;

typedef struct watcher {
  worker* worker;
  unsigned baton;  /* As last seen. */
  unsigned events; /* Likewise. */
  nanos waited;    /* Since the baton moved. */
} watcher;

/* A thread that cannot be looked up counts as blocked, since the watcher has got the CPU. */
static activity activity_of(const thread* thread) {
  if (thread->id == 0) {
    return GONE;
  }
  if (thread->starting) {
    return RUNNING;
  }
  char line[48] = "";
  if (pread(thread_stat_fd(thread), line, sizeof(line) - 1, 0) <= 0) {
    return BLOCKED;
  }
  const char* name_end = strrchr(line, ')');
  if (!name_end) {
    return BLOCKED;
  }
  if (name_end[2] == 'R') {
    return RUNNING;
  }
  return name_end[2] == 'D' || name_end[2] == 'I' ? UNINTERRUPTIBLE : BLOCKED;
}

static activity activity_of_all(watcher* self) {
  activity most = GONE;
  for (int i = 0; i < MAX_THREADS && most != RUNNING; i++) {
    const thread* each = &self->worker->threads[i];
    if (thread_is_busy(each)) {
      most = larger(most, activity_of(each));
    }
  }
  return most;
}

static bool nothing_moved(const watcher* self) {
  return self->worker->baton == self->baton && self->worker->events == self->events;
}

/* Sleeps until a thread stirs, and lets another lane have the CPU. */
static void stall(watcher* self, nanos span) {
  worker* worker = self->worker;
  const nanos start = now();
  worker_begin_stall(worker, start, span);
  if (nothing_moved(self)) {
    ring_doorbell();
    futex_wait(&worker->events, self->events, FUTEX_SCOPE_PRIVATE, span);
  }
  worker_end_stall(worker);
  self->waited += now() - start;
}

/* Whether there is no reason to wait any longer. If there is, this waits for a part of the time. */
static bool waited_enough(watcher* self, activity activity, nanos patience) {
  if (activity == RUNNING || !nothing_moved(self)) {
    return false;
  }
  if (activity == UNINTERRUPTIBLE) {
    patience = larger(patience, PATIENCE_UNINTERRUPTIBLE);
  }
  if (activity == GONE || self->waited >= patience) {
    return true;
  }
  const nanos left = patience - self->waited;
  stall(self, activity == BLOCKED ? smaller(left, SECONDS(1))
                                  : smaller(left, larger(self->waited, SHORTEST_STALL)));
  return false;
}

static void appoint_leader(watcher* self) {
  worker* worker = self->worker;
  thread* next = worker_free_thread(worker);
  if (!next) {
    end_process(0);
  }
  worker->leader = next;
  worker->baton = baton_moved(worker->baton, BATON_HELD);
  if (!worker_order(next, ORDER_LEAD, worker->lane->cpu)) {
    worker->residue.kinds |= RESIDUE_SPACE;
    end_process(0);
  }
}

static bool is_patient(const worker* worker) {
  return worker->job->options.mode & SLUICE_MODE_PATIENT;
}

static void watch_call(watcher* self) {
  worker* worker = self->worker;
  const thread* leader = worker->leader;
  const call* call = &leader->call;
  const job* job = worker->job;
  if (!job || !nothing_moved(self)) {
    return;
  }
  nanos patience = 0;
  if (is_patient(worker)) {
    patience = PATIENCE_FOR_A_CALL + MILLISECONDS(call->op->extra_call_ms);
  }
  if (job->options.mode & SLUICE_MODE_UNTHREADED) {
    patience = FOR_EVER;
  }
  if (!waited_enough(self, activity_of(leader), patience)) {
    return;
  }

  unsigned baton = self->baton;
  if (!atomic_compare_exchange_strong(&worker->baton, &baton, baton_moved(baton, BATON_VACANT))) {
    return;
  }
  if (call->open) {
    worker_result(worker, call->index)->wire.flags |= SLUICE_CALL_BLOCKED;
  }
  appoint_leader(self);
}

static nanos patience_at_the_end(const worker* worker) {
  if (!is_patient(worker)) {
    return 0;
  }
  uint32_t extra_ms = 0;
  for (const thread* each = worker->threads; each < worker->threads + MAX_THREADS; each++) {
    if (each->call.open) {
      extra_ms = larger(extra_ms, each->call.op->extra_program_ms);
    }
  }
  return PATIENCE_AT_THE_END + MILLISECONDS(extra_ms);
}

/* Before descriptors close, the other threads have to come to rest; before the reset, to return. */
static void watch_vacancy(watcher* self) {
  const worker* worker = self->worker;
  const bool closing = worker->phase == PHASE_CLOSE;
  const activity activity = activity_of_all(self);
  if (!waited_enough(self, activity, closing ? patience_at_the_end(worker) : 0)) {
    return;
  }
  if (!closing && activity_of_all(self) != GONE) {
    end_process(0);
  }
  appoint_leader(self);
}

/* The agent's own steps can block too: on a fault that userfaultfd holds, or in a close. */
static void watch_leader(watcher* self) {
  const activity activity = activity_of(self->worker->leader);
  if (self->worker->lane->state == LANE_IDLE) {
    return;
  }
  if (waited_enough(self, activity, PATIENCE_FOR_THE_AGENT)) {
    end_process(0);
  }
}

void watch(worker* worker) {
  watcher self = {.worker = worker};
  appoint_leader(&self);
  sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
  for (;;) {
    if (worker->lane->state == LANE_IDLE) {
      futex_wait(&worker->lane->state, LANE_IDLE, FUTEX_SCOPE_SHARED, 0);
      self.waited = 0;
    }
    if (worker->baton != self.baton) {
      self.waited = 0;
    }
    self.baton = worker->baton;
    self.events = worker->events;
    /* Even this class gets a small share of a busy CPU. */
    const uint64_t traced = trace_length(&worker->leader->trace);
    sched_yield();
    if (!nothing_moved(&self) || trace_length(&worker->leader->trace) != traced) {
      continue;
    }
    switch (self.baton % BATON_STATES) {
      case BATON_IN_CALL:
        watch_call(&self);
        break;
      case BATON_VACANT:
        watch_vacancy(&self);
        break;
      default:
        watch_leader(&self);
    }
  }
}
