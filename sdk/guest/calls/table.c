/* Finding and running pseudo-calls. */
#include <errno.h>
#include <string.h>

#include "internal.h"

#define GUEST_ROW(name, count, function, isolation, ...) \
  {#name, count, function, SLUICE_ISOLATION_##isolation},

static const guest_pseudo_call pseudo_calls[] = {SLUICE_PSEUDO_CALLS(GUEST_ROW)};

const guest_pseudo_call* guest_find_pseudo_call(const char* name, int argument_count) {
  for (size_t i = 0; i < COUNT_OF(pseudo_calls); i++) {
    const guest_pseudo_call* call = &pseudo_calls[i];
    if (call->argument_count == argument_count && strcmp(call->name, name) == 0) {
      return call;
    }
  }
  return NULL;
}

long guest_run_pseudo_call(guest_pseudo_function* function, const uint64_t* arguments) {
  volatile long result = -1;
  /* For a failure that no system call had a part in. */
  errno = EINVAL;
  const bool returned = GUEST_GUARDED(result = function(arguments));
  if (!returned) {
    errno = EFAULT;
  }
  return result;
}
