#include "sluice/request.hpp"

#include <array>

namespace sluice {

std::string_view name(Status status) {
  constexpr std::array<std::string_view, 6> kNames{"success",   "failed", "crashed",
                                                   "restarted", "hung",   "cancelled"};
  const auto index = static_cast<size_t>(status);
  return index < kNames.size() ? kNames[index] : "unknown";
}

Result Request::result() const {
  return {status(), Data::share(raw_->result.data), Data::share(raw_->result.message)};
}

void Request::finish(Result result) {
  sluice_request* raw = release();
  raw->finish(raw, {static_cast<sluice_status>(result.status), result.data.release(),
                    result.message.release()});
}

void Request::refuse_kind() {
  finish(Result::failure("requests of kind " + std::string(kind()) + " are not served here"));
}

}  // namespace sluice
