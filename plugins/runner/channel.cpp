#include "channel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace sluice::runner {
namespace {

constexpr size_t kErrorsKept = 512;
constexpr size_t kIdleCapacity = 256 << 10;
constexpr int kDrainReads = 16;

bool would_block() { return errno == EAGAIN || errno == EINTR; }

// One large frame must not cost its size for the rest of a machine's life.
void consume(std::string& buffer, size_t size) {
  buffer.erase(0, size);
  if (size > 0 && buffer.capacity() > kIdleCapacity) {
    buffer.shrink_to_fit();
  }
}

}  // namespace

void make_nonblocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

bool read_available(int fd, std::string& text) {
  std::array<char, kReadSize> buffer;
  const ssize_t size = read(fd, buffer.data(), buffer.size());
  if (size <= 0) {
    return size < 0 && would_block();
  }
  text.append(buffer.data(), size);
  return true;
}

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
  } else if (!would_block()) {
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
  if (!read_available(streams_.output, inbox_)) {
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
  if (!read_available(streams_.errors, errors_)) {
    reading_errors_ = {};
  }
  errors_.erase(0, errors_.size() - std::min(errors_.size(), kErrorsKept));
}

}  // namespace sluice::runner
