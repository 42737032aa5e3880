// Requests and their results.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "sluice/abi/request.h"
#include "sluice/data.hpp"

namespace sluice {

enum class Status : sluice_status {
  success = SLUICE_SUCCESS,
  failed = SLUICE_FAILED,
  crashed = SLUICE_CRASHED,
  restarted = SLUICE_RESTARTED,
  hung = SLUICE_HUNG,
  cancelled = SLUICE_CANCELLED,
};

std::string_view name(Status status);

struct Result {
  Status status = Status::cancelled;
  Data data;
  Data message;

  static Result success(Data data = {}) { return {Status::success, std::move(data), {}}; }
  static Result failure(std::string why) {
    return {Status::failed, {}, Data::of_text(std::move(why))};
  }
  bool ok() const { return status == Status::success; }
  // The message, or else the name of the status.
  std::string_view reason() const { return message.empty() ? name(status) : message.text(); }
};

// Owns a request, or is empty. Dropping it cancels the request.
class Request {
 public:
  Request() = default;
  explicit Request(sluice_request* raw) : raw_(raw) {}
  Request(Request&& other) noexcept : raw_(other.release()) {}
  Request& operator=(Request other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Request() {
    if (raw_ != nullptr) {
      finish({});
    }
  }

  explicit operator bool() const { return raw_ != nullptr; }
  std::string_view kind() const { return raw_->kind; }
  Data payload() const { return Data::share(raw_->payload); }
  template <class Abi>
  Abi& payload_as() const {
    return payload().as<Abi>();
  }
  bool important() const { return (raw_->flags & SLUICE_IMPORTANT) != 0; }
  void mark_important() { raw_->flags |= SLUICE_IMPORTANT; }

  // Inside a callback: how the request ended.
  Status status() const { return static_cast<Status>(raw_->result.status); }
  Result result() const;

  // Both leave this object empty.
  void finish(Result result);
  void refuse_kind();

  sluice_request* get() const { return raw_; }
  sluice_request* release() { return std::exchange(raw_, nullptr); }

 private:
  sluice_request* raw_ = nullptr;
};

}  // namespace sluice
