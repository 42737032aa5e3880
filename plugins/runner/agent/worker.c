#include "worker.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "interpreter.h"
#include "watcher.h"

enum { IDS_IN_NAMES = 100000000 };

void ring_doorbell(void) {
  const uint64_t once = 1;
  write_all(DOORBELL_FD, &once, sizeof(once));
}

/* The time is credited at once, so that the supervisor sees it, and what is unused is taken back.
 */
void worker_begin_stall(worker* self, nanos start, nanos span) {
  job* job = self->job;
  if (job) {
    job->stalled += span;
  }
  self->lane->stalled_until = start + span;
}

bool worker_end_stall(worker* self) {
  if (self->lane->stalled_until == 0) {
    return false;
  }
  const nanos until = atomic_exchange(&self->lane->stalled_until, 0);
  job* job = self->job;
  if (job && until) {
    job->stalled = larger(job->stalled - larger(until - now(), 0), 0);
  }
  return true;
}

void worker_stir(worker* self) {
  self->events++;
  if (worker_end_stall(self)) {
    futex_wake(&self->events, FUTEX_SCOPE_PRIVATE);
  }
}

static bool others_are_busy(const thread* self) {
  const thread* threads = self->worker->threads;
  for (const thread* each = threads; each < threads + MAX_THREADS; each++) {
    if (each != self && thread_is_busy(each)) {
      return true;
    }
  }
  return false;
}

static void name_thread(const worker* self) {
  char name[] = "sluice.01234567";
  char* digits = strchr(name, '.') + 1;
  unsigned rest = self->job->id % IDS_IN_NAMES;
  size_t length = 1;
  for (unsigned left = rest; left >= 10; left /= 10) {
    length++;
  }
  digits[length] = '\0';
  for (; length-- > 0; rest /= 10) {
    digits[length] = (char)('0' + rest % 10);
  }
  prctl(PR_SET_NAME, name);
}

static void capture_output(worker* self) {
  const int file = memfd_create("output", 0);
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  dup2(file, OUTPUT_FD);
  close(file);
  self->residue.kinds |= RESIDUE_PROCESS;
}

static void keep_output(worker* self) {
  job* job = self->job;
  job_store* store = board_store(self->board, job);
  const size_t room = sizeof(store->bytes) - job->used;
  job->output_offset = job->used;
  job->output_size = larger(pread(OUTPUT_FD, store->bytes + job->used, room, 0), 0);
}

/* Of two lanes on one CPU, the one that ends a program first gives way. */
static job* try_to_take_job(worker* self) {
  if (board_cpu_in_use(self->board, self->lane->cpu, self->lane)) {
    return NULL;
  }
  for (;;) {
    job* next = board_next_job(self->board);
    if (!next || !lane_suits(self->lane, &next->options)) {
      return NULL;
    }
    unsigned ready = JOB_READY;
    if (atomic_compare_exchange_strong(&next->state, &ready, JOB_TAKEN + self->number)) {
      return next;
    }
  }
}

static void take_job(worker* self) {
  while (!(self->job = try_to_take_job(self))) {
    self->lane->state = LANE_IDLE;
    if (!board_cpu_in_use(self->board, self->lane->cpu, self->lane)) {
      ring_doorbell();
    }
    while (self->lane->state == LANE_IDLE) {
      futex_wait(&self->lane->state, LANE_IDLE, FUTEX_SCOPE_SHARED, 0);
    }
  }
}

/* A job that is to be repeated stays. */
static void finish_job(worker* self) {
  job* job = self->job;
  job->finished = now();
  self->lane->busy_time += job->finished - job->started - job->stalled;
  if (job->finished < job->first_started + MILLISECONDS(job->options.repeat_ms)) {
    return;
  }
  job->state = JOB_DONE;
  self->job = NULL;
}

static void begin_run(worker* self) {
  job* job = self->job;
  if (self->used && (job->options.mode & SLUICE_MODE_CLEAN)) {
    end_process(0);
  }
  self->used = true;
  self->lane->runs++;
  board_clear_results(self->board, job);
  job->started = now();
  if (!job->first_started) {
    job->first_started = job->started;
  }
  if (job->options.collect & SLUICE_COLLECT_OUTPUT) {
    capture_output(self);
  }
  name_thread(self);
  trace_restart(&self->remote);
  interpreter_begin(self);
}

/* A job ends here, so that its time includes all the cleaning up that it has caused. */
static void go_to_next_run(worker* self) {
  self->resetting = true;
  if (!residue_remove(&self->residue) || !guest_reset_worker()) {
    end_process(0);
  }
  self->resetting = false;
  worker_stir(self);
  if (self->job && self->job->first_started) {
    finish_job(self);
  }
  if (!self->job) {
    take_job(self);
  }
  begin_run(self);
}

/* Descriptors close under the calls that are still blocked on them, as when a process dies. */
static void close_program(thread* self) {
  worker* worker = self->worker;
  const sluice_exec_options* options = &worker->job->options;
  interpreter_abandon_calls(worker);
  trace_restart(&self->trace);
  close_descriptors(STDERR_FILENO + 1, GUEST_FIRST_FD - 1);
  if (options->features & SLUICE_FEATURE_REMOTE_COVERAGE) {
    const feedback_source sources[] = {
        {.trace = &worker->remote, .length = trace_length(&worker->remote)},
        {.trace = &self->trace, .length = trace_length(&self->trace), .closing = true}};
    feedback_record(&worker->feedback, worker->job, REMOTE_CALL, sources, COUNT_OF(sources));
  }
  if (options->collect & SLUICE_COLLECT_OUTPUT) {
    keep_output(worker);
  }
  if (worker->residue.kinds & RESIDUE_ENDS_PROCESS) {
    end_process(0);
  }
  worker->phase = PHASE_RESET;
  for (thread* each = worker->threads; each < worker->threads + MAX_THREADS; each++) {
    if (each != self && thread_is_busy(each)) {
      syscall(SYS_tkill, each->id, INTERRUPT_SIGNAL);
    }
  }
}

/* Each step needs an unchanged thread, and quiet in the others. Otherwise the leader steps down,
 * and the watcher picks the time and the thread to go on. */
static void lead(thread* self) {
  worker* worker = self->worker;
  if (worker->phase == PHASE_CALLS) {
    name_thread(worker);
  }
  for (;;) {
    if (worker->phase == PHASE_RESET) {
      if (self != worker->threads || others_are_busy(self)) {
        break;
      }
      go_to_next_run(worker);
      worker->phase = PHASE_CALLS;
    }
    if (worker->phase == PHASE_CALLS) {
      if (!interpreter_lead(self)) {
        return;
      }
      worker->phase = PHASE_CLOSE;
      if (self->spent || others_are_busy(self)) {
        break;
      }
    }
    close_program(self);
  }
  worker->baton = baton_moved(worker->baton, BATON_VACANT);
}

/* Opened later, the file would briefly take a number that the program expects to get. */
static void open_stat_file(const thread* self) {
  const int fd = openat(PROC_FD, "thread-self/stat", O_RDONLY);
  dup2(fd, thread_stat_fd(self));
  close(fd);
}

static int obey_orders(void* argument) {
  thread* self = argument;
  open_stat_file(self);
  self->starting = false;
  for (;;) {
    const unsigned order = self->order;
    if (order == ORDER_NONE) {
      futex_wait(&self->order, ORDER_NONE, FUTEX_SCOPE_PRIVATE, 0);
      continue;
    }
    if (order == ORDER_LEAD) {
      lead(self);
    } else {
      name_thread(self->worker);
      interpreter_call(self);
    }
    if (!self->spent) {
      self->order = ORDER_NONE;
    }
    worker_stir(self->worker);
    if (self->spent) {
      task_end_thread();
    }
  }
}

thread* worker_free_thread(worker* self) {
  for (thread* each = self->threads; each < self->threads + MAX_THREADS; each++) {
    if (!thread_is_busy(each) && !each->call.open) {
      return each;
    }
  }
  return NULL;
}

/* A thread inherits the watcher's scheduling class, or whatever a program has done to a leader. */
static bool start_thread(thread* self) {
  worker* worker = self->worker;
  const thread* parent = gettid() == getpid() ? NULL : worker->leader;
  self->spent = parent && parent->spent;
  self->cpu = worker->lane->cpu;
  self->trace.mode = TRACE_OFF;
  self->starting = true;
  if (!task_start_thread(&worker->stacks[self - worker->threads], &self->id, obey_orders, self)) {
    return false;
  }
  const pid_t id = self->id;
  if (!parent && id) {
    sched_setscheduler(id, SCHED_OTHER, &(struct sched_param){0});
  }
  return true;
}

bool worker_order(thread* thread, unsigned order, unsigned cpu) {
  const bool exists = thread->id != 0;
  if (!exists) {
    thread->order = cpu == thread->worker->lane->cpu ? order : ORDER_NONE;
    if (!start_thread(thread)) {
      return false;
    }
    if (cpu == thread->cpu) {
      return true;
    }
  }
  if (cpu != thread->cpu) {
    pin_task(thread->id, cpu);
  }
  thread->cpu = cpu;
  thread->order = order;
  futex_wake(&thread->order, FUTEX_SCOPE_PRIVATE);
  return true;
}

worker* worker_create(board* board, const kernel* kernel, unsigned number) {
  worker* self = map_private(sizeof(worker));
  if (!self) {
    return NULL;
  }
  self->board = self->feedback.board = board;
  self->feedback.kernel = kernel;
  self->lane = &board->lanes[number];
  self->number = number;
  self->cpus = kernel->cpus;
  self->remote = (trace){.fd = REMOTE_TRACE_FD, .words = SMALL_TRACE_WORDS, .mode = TRACE_PCS};
  if (self->lane->features & SLUICE_FEATURE_REMOTE_COVERAGE) {
    trace_map(&self->remote);
  }
  for (int i = 0; i < MAX_THREADS; i++) {
    self->threads[i].worker = self;
    self->threads[i].trace =
        (trace){.fd = FIRST_TRACE_FD + i, .words = i == 0 ? LARGE_TRACE_WORDS : SMALL_TRACE_WORDS};
  }
  return self;
}

static int run_process(void* argument) {
  worker* self = argument;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  residue_adopt(&self->residue);
  watch(self);
}

pid_t worker_start(worker* self) {
  self->job = board_job_of(self->board, self->number);
  self->baton = BATON_VACANT;
  self->phase = PHASE_RESET;
  self->used = false;
  self->lane->stalled_until = 0;
  for (thread* each = self->threads; each < self->threads + MAX_THREADS; each++) {
    each->id = 0;
    each->call.open = false;
  }
  return task_start_process(&self->watcher_stack, run_process, self);
}

unsigned worker_legacy(const worker* self, int status) {
  const int cause = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  const bool faulted = cause == SIGSEGV || cause == SIGBUS || cause == SIGILL;
  const bool halfway = self->resetting || self->recording;
  return self->residue.kinds | (faulted || halfway ? RESIDUE_SPACE : 0);
}
