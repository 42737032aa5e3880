#include "plugins/vm-qemu/monitor.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <boost/json.hpp>
#include <cstring>

namespace sluice::qemu {
namespace {

using namespace std::chrono_literals;

bool send_with(int socket, std::string text, int attached) {
  if (attached < 0) {
    return send_all(socket, text);
  }
  iovec bytes{text.data(), text.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  const msghdr message{nullptr, 0, &bytes, 1, control.data(), control.size(), 0};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &attached, sizeof(int));
  return sendmsg(socket, &message, MSG_NOSIGNAL) == std::ssize(text);
}

Options member(const Options& message, std::string_view key) {
  return Options(boost::json::serialize(message.json().at(key)));
}

}  // namespace

Options Monitor::execute(std::string_view command, std::string_view arguments, int attached) {
  reply_.reset();
  const Deadline deadline = within(20s);
  const std::string line = fmt::format(R"({{"execute": "{}", "arguments": {}, "id": {}}})", command,
                                       arguments, ++last_id_);
  bool open = send_with(socket_.get(), line, attached);
  while (!reply_) {
    if (!open || cancellation_.wait({socket_.get()}, deadline) < 0) {
      throw MonitorError("QEMU does not answer");
    }
    open = read_events();
  }
  if (reply_->has("error")) {
    throw MonitorError(
        fmt::format("QEMU refuses '{}': {}", command, member(*reply_, "error").text("desc")));
  }
  return reply_->json().at("return").is_object() ? member(*reply_, "return") : *reply_;
}

bool Monitor::read_events() {
  constexpr size_t kLimit = 1 << 20;
  const bool open = read_available(socket_.get(), unread_, kLimit);
  for (size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
    take(std::string_view(unread_).substr(0, end));
    unread_.erase(0, end + 1);
  }
  return open;
}

void Monitor::take(std::string_view line) {
  const Options message(line);
  const std::string event = message.text("event");
  if (event == "VSERPORT_CHANGE") {
    port_opened_ = port_opened_ || member(message, "data").flag("open");
  } else if (event == "SHUTDOWN") {
    guest_shut_down_ = member(message, "data").flag("guest");
  } else if (message.has("id") && message.integer("id") == last_id_) {
    reply_ = message;
  }
}

}  // namespace sluice::qemu
