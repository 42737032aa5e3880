/* The processes of a C reproducer: what the agent does, for one program. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

void guest_require(const char* reason) {
  if (reason) {
    dprintf(2, "set-up failed: %s\n", reason);
    _exit(2);
  }
}

void guest_start_sandbox(uint32_t sandbox, uint32_t features, unsigned number, guest_hook* body) {
  const char* reason = NULL;
  if (guest_fork_sandbox(sandbox, &reason) == 0) {
    /* A program's first descriptor is 3. */
    for (int fd = 3; fd < 32; fd++) {
      close(fd);
    }
    guest_require(guest_enter_sandbox(sandbox, features, number));
    body();
    _exit(0);
  }
  guest_require(reason);
}

/* Gives the exit code. `meanwhile`, if given, is called again and again, and once at the end. */
int guest_await_sandboxes(guest_hook* meanwhile) {
  int code = 0;
  for (pid_t pid = 0; pid >= 0;) {
    int status = 0;
    pid = waitpid(-1, &status, meanwhile ? WNOHANG : 0);
    code = status != 0 ? 2 : code;
    if (meanwhile && pid <= 0) {
      meanwhile();
    }
  }
  return code;
}

/* SIGCHLD is blocked. Whether the child ended before its time ran out. */
static bool await_child(pid_t pid, const sigset_t* child_signal, unsigned limit_ms) {
  const struct timespec step = {0, 100000000};
  for (unsigned waited = 0; waited < limit_ms; waited += 100) {
    for (pid_t ended = 0; (ended = waitpid(-1, NULL, WNOHANG | __WALL)) > 0;) {
      if (ended == pid) {
        return true;
      }
    }
    sigtimedwait(child_signal, NULL, &step);
  }
  return false;
}

/* Runs `body` in a new process and a clean folder, and then ends all that it started. */
void guest_run_in_worker(guest_hook* body, unsigned limit_ms) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, NULL);
  const pid_t pid = fork();
  if (pid == 0) {
    sigprocmask(SIG_UNBLOCK, &child_signal, NULL);
    guest_require(guest_set_up_worker());
    body();
    _exit(0);
  }
  guest_require(pid < 0 ? guest_reason("cannot fork: %m") : NULL);
  const bool ended = await_child(pid, &child_signal, limit_ms);
  kill(getpid() == 1 ? -1 : -pid, SIGKILL);
  if (!ended && !await_child(pid, &child_signal, 200)) {
    guest_release_stuck_tasks();
    await_child(pid, &child_signal, limit_ms);
  }
}
