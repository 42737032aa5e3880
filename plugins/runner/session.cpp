#include "session.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "sluice/exec.hpp"
#include "sluice/kinds/code.h"

namespace sluice::runner {
namespace {

using namespace std::chrono_literals;
using Symptom = Trouble::Symptom;

constexpr Duration kTick = 250ms;
// A guest holds this much work: enough to bridge a busy host, too little to keep it from others.
constexpr double kQueuedSeconds = 0.125;
constexpr size_t kMinDepth = 8;
constexpr size_t kDepthPerCpu = 32;
constexpr size_t kHistoryMemory = 48 << 20;  // For the whole pool.
constexpr size_t kMinHistoryMemory = 256 << 10;

// In the order of SLUICE_WIRE_PROGRAM and the rest.
constexpr std::array<std::string_view, 4> kWireKinds{SLUICE_EXEC_PROGRAM, SLUICE_EXEC_BINARY,
                                                     SLUICE_EXEC_READ, SLUICE_EXEC_GLOB};

uint32_t wire_kind(const Request& request) {
  return std::ranges::find(kWireKinds, request.kind()) - kWireKinds.begin();
}

bool is_lengthy(uint32_t kind, const sluice_exec& exec) {
  return kind == SLUICE_WIRE_BINARY || exec.options.repeat_ms > 0;
}

uint32_t calls_in(const sluice_exec& program) {
  sluice_code_header header{};
  std::memcpy(&header, program.body.data, sizeof(header));
  return header.calls;
}

int64_t whole_seconds(Duration time) { return time / 1s; }

}  // namespace

bool admit(Request& request) {
  if (!is_exec(request)) {
    request.refuse_kind();
    return false;
  }
  const auto& exec = request.payload_as<sluice_exec>();
  const bool program = wire_kind(request) == SLUICE_WIRE_PROGRAM;
  const size_t limit = program ? size_t{SLUICE_MAX_CODE_SIZE} : size_t{SLUICE_WIRE_MAX_BODY};
  if (exec.body.size > limit) {
    request.finish(Result::failure(
        fmt::format("it has {} bytes, and a guest takes at most {}", exec.body.size, limit)));
  } else if (program &&
             (exec.body.size < sizeof(sluice_code_header) || calls_in(exec) > SLUICE_MAX_CALLS)) {
    request.finish(Result::failure("it is not an encoded program; see sluice/kinds/code.h"));
  }
  return static_cast<bool>(request);
}

Session::Session(Surroundings& around, uint32_t slot, Data process, Event& news)
    : around_(around),
      slot_(slot),
      news_(news),
      channel_(around.context, std::move(process),
               {[this](std::string_view& bytes) { receive(bytes); },
                [this] { fail(Symptom::closed, "the stream to the agent ended"); }}),
      history_(around.settings.history,
               std::max(kHistoryMemory / around.settings.machines, kMinHistoryMemory)),
      depth_(kMinDepth),
      ticking_(around.context.after(kTick, [this] { tick(); })) {
  append_hello(channel_.outbox());
  flush();
}

// Much of what is waited for is the kernel's own timers, which do not slow down with the guest.
Duration Session::scaled(Duration time) const {
  const double slowdown = guest_ ? guest_->info.slowdown : 1;
  return std::chrono::duration_cast<Duration>(time * std::min(1 + (slowdown - 1) / 20, 3.0));
}

void Session::send(Request request) {
  const uint32_t kind = wire_kind(request);
  if (request.kind() == SLUICE_EXEC_INFO) {
    ++around_.answers;
    request.finish(Result::success(host_result(slot_, guest_->json)));
  } else if (kind == kWireKinds.size()) {
    request.finish(Result::failure(fmt::format("{} needs a lease", request.kind())));
  } else {
    const auto& exec = request.payload_as<sluice_exec>();
    append_request(channel_.outbox(), next_id(), kind, exec);
    lengthy_ += is_lengthy(kind, exec) ? 1 : 0;
    ++unanswered_;
    sent_.push_back({std::move(request), kind});
  }
}

void Session::receive(std::string_view& bytes) {
  const size_t before = unanswered_;
  try {
    for (std::optional<Frame> frame; !trouble_ && (frame = take_frame(bytes));) {
      silent_for_ = {};
      handle(*frame);
    }
  } catch (const ProtocolError& error) {
    fail(Symptom::garbage, fmt::format("the guest sent garbage: {}", error.what()));
  }
  if (unanswered_ == before) {
    return;
  }
  if (idle()) {
    news_.notify();
  }
  if (on_room_ && has_room() && unanswered_ <= depth_ - depth_ / 4) {
    on_room_();
  }
}

void Session::handle(const Frame& frame) {
  if (frame.type == SLUICE_WIRE_FATAL) {
    fail(Symptom::resignation, fmt::format("the agent gave up: {}", read_fatal(frame)));
  } else if ((frame.type == SLUICE_WIRE_READY) == guest_.has_value()) {
    throw ProtocolError("a guest greets first, and once");
  } else if (frame.type == SLUICE_WIRE_READY) {
    guest_ = read_ready(frame);
    news_.notify();
  } else if (frame.type == SLUICE_WIRE_PROGRESS) {
    const uint64_t started = read_progress(frame);
    if (started >= next_id()) {
      throw ProtocolError(fmt::format("request {} is said to run, but was never sent", started));
    }
    note_started(started);
  } else {
    answer(read_result(frame, *guest_, slot_));
  }
}

History::Entry Session::entry_of(uint64_t id) const {
  const Sent& sent = sent_[id - first_id_];
  return {id, sent.started, sent.request.payload()};
}

void Session::note_started(uint64_t id) {
  if (id <= started_) {
    return;
  }
  const Duration now = around_.context.now();
  while (started_ < id) {
    Sent& sent = sent_[++started_ - first_id_];
    sent.started = now;
    if (sent.kind == SLUICE_WIRE_PROGRAM) {
      history_.add(entry_of(started_));
    }
  }
}

void Session::answer(Reply reply) {
  if (reply.id < first_id_ || reply.id >= next_id() || !sent_[reply.id - first_id_].request) {
    throw ProtocolError(fmt::format("a result is for request {}, which is not open", reply.id));
  }
  Sent& sent = sent_[reply.id - first_id_];
  const auto& exec = sent.request.payload_as<sluice_exec>();
  const auto& raw = reply.result.as<sluice_exec_result>();
  const bool has_calls = reply.status == SLUICE_WIRE_SUCCESS && sent.kind == SLUICE_WIRE_PROGRAM;
  if (raw.call_count != (has_calls ? calls_in(exec) : 0)) {
    throw ProtocolError(fmt::format("a result has {} calls, unlike its request", raw.call_count));
  }
  note_started(reply.id);

  Result result = Result::success(std::move(reply.result));
  if (reply.status == SLUICE_WIRE_FAILED) {
    result.status = Status::failed;
    result.message = Data::of_text(printable(view(raw.output)));
  } else {
    count(raw, sent.kind);
  }
  if (reply.status == SLUICE_WIRE_HUNG) {
    result.status = Status::hung;
    history_.pin(entry_of(reply.id));
  }
  lengthy_ -= is_lengthy(sent.kind, exec) ? 1 : 0;
  --unanswered_;
  ++answered_;
  sent.request.finish(std::move(result));
  for (; !sent_.empty() && !sent_.front().request; ++first_id_) {
    sent_.pop_front();
    oldest_waiting_for_ = {};
  }
}

void Session::count(const sluice_exec_result& result, uint32_t kind) {
  ++around_.answers;
  around_.executions += kind == SLUICE_WIRE_PROGRAM || kind == SLUICE_WIRE_BINARY ? 1 : 0;
  around_.calls += std::count_if(result.calls, result.calls + result.call_count,
                                 [](auto& call) { return call.flags & SLUICE_CALL_STARTED; });
}

void Session::tick() {
  ticking_ = around_.context.after(kTick, [this] { tick(); });
  silent_for_ += kTick;
  const Duration limit = guest_ ? scaled(around_.settings.silence) : around_.settings.boot_timeout;
  if (silent_for_ > limit) {
    fail(Symptom::silence, fmt::format("the agent has not {} for {} s",
                                       guest_ ? "been heard" : "answered", whole_seconds(limit)));
    return;
  }
  if (sent_.empty() && answered_ == answered_at_tick_) {
    rate_ = 0;
    return;
  }
  const auto answers = static_cast<double>(answered_ - std::exchange(answered_at_tick_, answered_));
  rate_ += (answers * (1s / kTick) - rate_) / 2;
  const size_t most =
      std::min<size_t>(kDepthPerCpu * guest_->info.cpus, SLUICE_WIRE_MAX_UNANSWERED);
  depth_ = std::clamp(static_cast<size_t>(rate_ * kQueuedSeconds), kMinDepth, most);
  if (sent_.empty()) {
    return;
  }
  const ExecOptions& options = sent_.front().request.payload_as<sluice_exec>().options;
  const Duration allowed = 2 * limit + 1ms * options.timeout_ms + 1ms * options.repeat_ms;
  oldest_waiting_for_ += kTick;
  if (oldest_waiting_for_ > allowed) {
    fail(Symptom::overdue,
         fmt::format("the agent lives, but has left a request unanswered for {} s",
                     whole_seconds(allowed)));
  }
}

void Session::fail(Symptom symptom, std::string detail) {
  trouble_ = {symptom, std::move(detail)};
  closed_ = true;
  channel_.close();
  ticking_ = {};
  news_.notify();
}

void Session::close() {
  closed_ = true;
  channel_.drain();
  channel_.close();
  ticking_ = {};
}

// The id of the first program whose task the report names, or 0.
uint64_t Session::named_in(std::string_view report) const {
  constexpr std::string_view kTaskName = "sluice.";
  constexpr uint64_t kModulus = 100'000'000;
  const uint64_t last = next_id() - 1;
  for (size_t at = 0; (at = report.find(kTaskName, at)) != std::string_view::npos;) {
    at += kTaskName.size();
    uint64_t low = 0;
    const auto parsed = std::from_chars(report.data() + at, report.data() + report.size(), low);
    if (parsed.ec == std::errc() && low <= last && low < kModulus) {
      return last - (last - low) % kModulus;
    }
  }
  return 0;
}

Session::Remains Session::remains(std::string_view report) {
  close();
  const uint64_t named = named_in(report);
  note_started(named);
  Remains remains;
  uint64_t suspect = 0;
  for (uint64_t id = first_id_; id < next_id(); ++id) {
    Sent& sent = sent_[id - first_id_];
    if (sent.request && id <= started_) {
      suspect = suspect == 0 ? id : suspect;
      history_.pin(entry_of(id));
      remains.running.push_back(std::move(sent.request));
    } else if (sent.request) {
      remains.queued.push_back(std::move(sent.request));
    }
  }
  // The others were announced, but may not have been reached.
  if (suspect != 0) {
    count({}, sent_[suspect - first_id_].kind);
  }
  remains.programs = history_.log(around_.context.now());
  remains.last_program = history_.text_of(named != 0 ? named : suspect);
  return remains;
}

}  // namespace sluice::runner
