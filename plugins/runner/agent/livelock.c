#include "livelock.h"

#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel.h"
#include "sluice/guest/guest.h"

#define TIME_BETWEEN_LOOKS SECONDS(5)
#define USUAL_PATIENCE SECONDS(140)

/* The fields of /proc/PID/stat, counted from the state; and the flag of include/linux/sched.h. */
enum { FLAGS_FIELD = 6, PENDING_FIELD = 28, TASK_EXITING = 4 };

typedef enum condition { SPARED, DYING_ASLEEP, DYING_AWAKE } condition;

static void read_of(pid_t task, const char* name, char* text, size_t capacity) {
  char path[64];
  snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", task, task, name);
  read_text(path, text, capacity);
}

static unsigned long field_of(const char* fields, int number) {
  for (; fields && number > 0; number--) {
    fields = strchr(fields + 1, ' ');
  }
  return fields ? strtoul(fields, NULL, 10) : 0;
}

static condition condition_of(pid_t task) {
  char line[1024];
  read_of(task, "stat", line, sizeof(line));
  const char* name_end = strrchr(line, ')');
  if (!name_end) {
    return SPARED;
  }
  const char* state = name_end + 2;
  const bool dying = (field_of(state, FLAGS_FIELD) & TASK_EXITING) ||
                     (field_of(state, PENDING_FIELD) & 1UL << (SIGKILL - 1));
  if (!dying || *state == 'Z') {
    return SPARED;
  }
  return *state == 'R' ? DYING_AWAKE : DYING_ASLEEP;
}

static pid_t find_suspect(void) {
  glob_t tasks = {0};
  glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &tasks);
  pid_t found = 0;
  for (size_t i = 0; i < tasks.gl_pathc && !found; i++) {
    const pid_t task = (pid_t)strtol(strrchr(tasks.gl_pathv[i], '/') + 1, NULL, 10);
    found = condition_of(task) == DYING_AWAKE ? task : 0;
  }
  globfree(&tasks);
  return found;
}

/* The kernel does not unwind a task while it runs on another CPU. */
static void read_stack(pid_t task, char* stack, size_t capacity) {
  cpu_set_t one;
  pin_to_cpu(0);
  sched_getaffinity(0, sizeof(one), &one);
  sched_setaffinity(task, sizeof(one), &one);
  read_of(task, "stack", stack, capacity);
}

/* Through the kernel's log, from where it is read like any other report. A child does this, as it
 * may block, and as all that init has logged would count as the report's beginning. */
static _Noreturn void report(pid_t task, nanos span) {
  char name[32];
  char stack[8 << 10];
  read_of(task, "comm", name, sizeof(name));
  read_stack(task, stack, sizeof(stack));
  name[strcspn(name, "\n")] = '\0';
  guest_write_text("/dev/kmsg", "<3>INFO: task %s:%d can't die for more than %d seconds.\n", name,
                   task, (int)(span / SECONDS(1)));
  guest_write_text("/dev/kmsg", "<3>PID: %d Comm: %s\n", task, name);
  guest_write_text("/dev/kmsg", "<3>Call Trace:\n");
  char* rest = stack;
  for (const char* line = NULL; (line = strtok_r(rest, "\n", &rest));) {
    guest_write_text("/dev/kmsg", "<3>%.120s\n", line + strcspn(line, " "));
  }
  end_process(0);
}

void livelock_tend(livelock* self, bool outlived) {
  if ((!outlived && !self->task) || now() < self->next_look) {
    return;
  }
  const condition seen = self->task ? condition_of(self->task) : SPARED;
  const nanos timeout = kernel_hung_task_timeout();
  const nanos patience = timeout ? timeout : USUAL_PATIENCE;
  if (seen == SPARED) {
    self->task = find_suspect();
    self->since = now();
  } else if (seen == DYING_AWAKE && now() - self->since >= patience) {
    if (fork() == 0) {
      report(self->task, patience);
    }
    self->since = now();
  }
  self->next_look = now() + TIME_BETWEEN_LOOKS;
}
