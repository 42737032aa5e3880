#include "lease.hpp"

#include <algorithm>

namespace sluice::runner {
namespace {

// With an even share, each side of a lone machine has turns of twice this: long against a boot.
constexpr std::chrono::seconds kMaxDebt(10);

struct LeaseHandle : sluice_executor {
  explicit LeaseHandle(std::shared_ptr<Lease> held)
      : sluice_executor(expose(*held)), lease(std::move(held)) {}
  LeaseHandle(const LeaseHandle&) = delete;
  LeaseHandle& operator=(const LeaseHandle&) = delete;
  ~LeaseHandle() { lease->give_back(); }

  std::shared_ptr<Lease> lease;
};

bool is_wait(const Request& request) { return request.kind() == SLUICE_EXEC_WAIT; }

}  // namespace

std::shared_ptr<Lease> Lease::grant(Context& context, Request request, Machine& machine) {
  std::string title(view(request.payload_as<sluice_lease>().expected_title));
  auto lease = std::make_shared<Lease>(context, machine, std::move(title));
  request.finish(Result::success(Data::make<sluice_executor, LeaseHandle>(lease)));
  return lease;
}

Lease::Lease(Context& context, Machine& machine, std::string expected_title)
    : context_(context), machine_(&machine), expected_title_(std::move(expected_title)) {}

void Lease::submit(Request request) {
  if (!admit(request)) {
    return;
  }
  if (ending_) {
    request.finish(is_wait(request) ? *ending_ : Result{Status::restarted});
    return;
  }
  backlog_.push_back(std::move(request));
  if (machine_ != nullptr) {
    machine_->news().notify();
  }
}

void Lease::give_back() {
  given_back_ = true;
  backlog_.clear();
  if (machine_ != nullptr) {
    machine_->news().notify();
  }
}

Task<> Lease::serve() {
  Session& session = machine_->session();
  session.on_room([&news = machine_->news()] { news.notify(); });
  while (serving()) {
    for (; !backlog_.empty() && !is_wait(backlog_.front()) && session.has_room();
         backlog_.pop_front()) {
      session.send(std::move(backlog_.front()));
    }
    session.flush();
    if (!backlog_.empty() && is_wait(backlog_.front()) && session.idle()) {
      co_await wait_out();
    } else {
      co_await machine_->news().wait();
    }
  }
}

// The wait stays in the backlog until it has succeeded, for end() to find.
Task<> Lease::wait_out() {
  const std::chrono::milliseconds time(
      backlog_.front().payload_as<sluice_exec>().options.timeout_ms);
  const Duration deadline = context_.now() + time;
  while (serving() && context_.now() < deadline) {
    co_await machine_->news().wait(deadline - context_.now());
  }
  co_await machine_->console().catch_up();
  if (serving()) {
    backlog_.front().finish(Result::success(host_result(machine_->session().slot())));
    backlog_.pop_front();
  }
}

void Lease::end(Result ending) {
  detach();
  ending_ = std::move(ending);
  for (Request& request : std::exchange(backlog_, {})) {
    submit(std::move(request));
  }
}

size_t Ration::seats(size_t machines) const {
  if (machines == 1) {
    return repaying_ ? 0 : 1;
  }
  return std::max<size_t>(1, static_cast<size_t>(static_cast<double>(machines) * share_));
}

void Ration::charge(Duration time) {
  debt_ += time * (1 - share_);
  repaying_ = repaying_ || debt_ > kMaxDebt;
}

void Ration::credit(Duration time) {
  debt_ = std::max<decltype(debt_)>(debt_ - time * share_, {});
  repaying_ = repaying_ && debt_.count() > 0;
}

}  // namespace sluice::runner
