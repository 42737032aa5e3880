#include "sluice/backend/cancellation.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

namespace sluice::backend {

Cancellation::Cancellation() : event_(std::make_shared<Descriptor>(eventfd(0, EFD_CLOEXEC))) {
  if (!*event_) {
    throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
  }
}

void Cancellation::cancel() const { eventfd_write(event_->get(), 1); }

bool Cancellation::cancelled() const {
  pollfd event{event_->get(), POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

int Cancellation::wait(std::initializer_list<int> descriptors, Deadline deadline) const {
  constexpr int64_t kLongestPollMs = 3'600'000;
  std::vector<pollfd> watched{{event_->get(), POLLIN, 0}};
  for (const int descriptor : descriptors) {
    watched.push_back({descriptor, POLLIN, 0});
  }
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    const auto timeout = static_cast<int>(std::clamp<int64_t>(left.count(), 0, kLongestPollMs));
    if (poll(watched.data(), watched.size(), timeout) > 0) {
      if (watched.front().revents != 0) {
        throw Cancelled();
      }
      return std::ranges::find_if(watched, [](const pollfd& p) { return p.revents != 0; })->fd;
    }
  } while (Clock::now() < deadline);
  return -1;
}

std::unique_lock<std::mutex> Cancellation::lock(std::mutex& mutex) const {
  std::unique_lock held(mutex, std::defer_lock);
  while (!held.try_lock()) {
    sleep(std::chrono::milliseconds(10));
  }
  return held;
}

}  // namespace sluice::backend
