#include "channel.hpp"

#include <unistd.h>

#include <cerrno>

#include "sluice/stream.hpp"

namespace sluice::runner {
namespace {

constexpr size_t kErrorsKept = 512;
constexpr size_t kIdleCapacity = 256 << 10;
constexpr int kDrainReads = 16;

// One large frame must not cost its size for the rest of a machine's life.
void consume(std::string& buffer, size_t size) {
  buffer.erase(0, size);
  if (size > 0 && buffer.capacity() > kIdleCapacity) {
    buffer.shrink_to_fit();
  }
}

}  // namespace

Channel::Channel(Context& context, Data process, Listener listener)
    : context_(context),
      process_(std::move(process)),
      streams_(process_.as<sluice_vm_process>()),
      listener_(std::move(listener)) {
  make_nonblocking(streams_.input);
  make_nonblocking(streams_.output);
  reading_ = context_.when_readable(streams_.output, [this] { receive(); });
  if (streams_.errors >= 0) {
    make_nonblocking(streams_.errors);
    reading_errors_ = context_.when_readable(streams_.errors, [this] { receive_errors(); });
  }
}

void Channel::flush() {
  if (reading_ && !writing_ && !outbox_.empty()) {
    transmit();
  }
}

void Channel::transmit() {
  const ssize_t size = write(streams_.input, &outbox_[written_], outbox_.size() - written_);
  if (size >= 0) {
    written_ += size;
  } else if (errno != EAGAIN && errno != EINTR) {
    written_ = outbox_.size();  // The reading side tells of the end, after the guest's last words.
  }
  if (written_ >= outbox_.size() / 2) {
    discarded_ += written_;
    consume(outbox_, std::exchange(written_, 0));
  }
  if (outbox_.empty()) {
    writing_ = {};
  } else if (!writing_) {
    writing_ = context_.when_writable(streams_.input, [this] { transmit(); });
  }
}

void Channel::drain() {
  for (int reads = 0; reads < kDrainReads && reading_ && receive(); ++reads) {
  }
}

void Channel::close() {
  reading_ = {};
  writing_ = {};
}

bool Channel::receive() {
  const size_t before = inbox_.size();
  if (!read_some(streams_.output, inbox_)) {
    close();
    listener_.ended();
    return false;
  }
  if (inbox_.size() == before) {
    return false;
  }
  std::string_view rest = inbox_;
  listener_.received(rest);
  consume(inbox_, inbox_.size() - rest.size());
  return true;
}

void Channel::receive_errors() {
  if (!read_some(streams_.errors, errors_)) {
    reading_errors_ = {};
  }
  errors_.erase(0, errors_.size() - std::min(errors_.size(), kErrorsKept));
}

}  // namespace sluice::runner
