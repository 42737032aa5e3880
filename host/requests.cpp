#include "host/requests.hpp"

#include <boost/container/small_vector.hpp>

#include "sluice/data.hpp"

namespace sluice::host {
namespace {

void release(const sluice_result& result) {
  Data::adopt(result.data);
  Data::adopt(result.message);
}

}  // namespace

// Owned by whoever the ABI says owns the request, and so by no C++ object.
struct Requests::Record : sluice_request {
  Requests* requests;
  boost::container::small_vector<sluice_callback, 10> callbacks;
};

sluice_request* Requests::make(const char* kind, sluice_data payload) {
  ++alive_;
  return new Record{{sizeof(sluice_request), 0, kind, payload, {}, &finish}, this, {}};
}

void Requests::on_finish(sluice_request* request, sluice_callback callback) {
  static_cast<Record*>(request)->callbacks.push_back(callback);
}

void Requests::finish(sluice_request* request, sluice_result result) {
  auto* record = static_cast<Record*>(request);
  Requests& self = *record->requests;
  release(std::exchange(record->result, result));
  self.finished_.push_back(record);
  if (self.finished_.size() == 1) {
    self.loop_.post([&self] {
      for (Record* finished : std::exchange(self.finished_, {})) {
        self.deliver(finished);
      }
    });
  }
}

void Requests::deliver(Record* record) {
  while (!record->callbacks.empty()) {
    const sluice_callback callback = record->callbacks.back();
    record->callbacks.pop_back();
    const bool kept = !ending_ && callback.run(callback.self, record);
    if (callback.release != nullptr) {
      callback.release(callback.self);
    }
    if (kept) {
      return;
    }
  }
  release(record->result);
  Data::adopt(record->payload);
  delete record;
  --alive_;
}

}  // namespace sluice::host
