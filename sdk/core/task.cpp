#include "sluice/task.hpp"

namespace sluice {

Future<Result> submit(Context& context, Executor& executor, Request request) {
  Future<Result> future;
  context.on_finish(request, [promise = future.promise()](Request& finished) {
    promise.fulfil(finished.result());
  });
  executor.submit(std::move(request));
  return future;
}

Future<> sleep(Context& context, Duration delay) {
  Future<> future;
  future.keep(context.after(delay, [promise = future.promise()] { promise.fulfil(); }));
  return future;
}

Future<> Event::wait() {
  Future<> future;
  std::erase_if(waiters_, [](const auto& waiter) { return waiter.abandoned(); });
  waiters_.push_back(future.promise());
  return future;
}

Future<> Event::wait(Duration limit) {
  Future<> future = wait();
  future.keep(context_.after(limit, [promise = future.promise()] { promise.fulfil(); }));
  return future;
}

void Event::notify() {
  if (!waiters_.empty()) {
    context_.post([waiters = std::exchange(waiters_, {})] {
      for (const auto& waiter : waiters) {
        waiter.fulfil();
      }
    });
  }
}

// A coroutine that is listed in its Jobs for as long as it exists, and frees itself at its end.
struct Jobs::Job {
  struct promise_type {
    promise_type(Jobs& owner, Task<>& /*task*/) : jobs(owner) { jobs.running_.insert(frame()); }
    ~promise_type() { jobs.running_.erase(frame()); }

    void* frame() { return std::coroutine_handle<promise_type>::from_promise(*this).address(); }
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { Context::fail_with_current_exception(jobs.context_.host()); }

    Jobs& jobs;
  };
};

Jobs::Job Jobs::watch(Task<> task) { co_await task; }

void Jobs::spawn(Task<> task) { watch(std::move(task)); }

Jobs::~Jobs() {
  while (!running_.empty()) {
    std::coroutine_handle<>::from_address(*running_.begin()).destroy();
  }
}

}  // namespace sluice
