// A thread for work that would block the loop.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>

#include "sluice/task.hpp"

namespace sluice {

// Runs functions one at a time, in order. Its destructor finishes those still queued, so declare
// it after what they use.
class Worker {
 public:
  explicit Worker(Context& context);
  ~Worker();

  // Gives back the function's value or exception. Dropping the Future does not stop the function.
  template <class F, class T = std::invoke_result_t<F&>>
  Future<T> run(F function) {
    Future<T> future;
    enqueue([this, promise = future.promise(), work = std::make_shared<F>(std::move(function))] {
      try {
        if constexpr (std::is_void_v<T>) {
          (*work)();
          context_.post([promise] { promise.fulfil(); });
        } else {
          context_.post(
              [promise, value = (*work)()]() mutable { promise.fulfil(std::move(value)); });
        }
      } catch (...) {
        context_.post([promise, error = std::current_exception()] { promise.reject(error); });
      }
    });
    return future;
  }

  // For work that nobody waits for. An exception ends the run, even one that is already ending.
  void enqueue(std::function<void()> function);

 private:
  void serve();

  Context& context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace sluice
