// The life of requests: made, finished, passed through their callbacks, freed.
#pragma once

#include <vector>

#include "host/loop.hpp"
#include "sluice/abi/request.h"

namespace sluice::host {

class Requests {
 public:
  // Once `ending` is true, callbacks are released without being run.
  Requests(Loop& loop, const bool& ending) : loop_(loop), ending_(ending) {}

  sluice_request* make(const char* kind, sluice_data payload);
  static void on_finish(sluice_request* request, sluice_callback callback);
  size_t alive() const { return alive_; }

 private:
  struct Record;

  static void finish(sluice_request* request, sluice_result result);
  void deliver(Record* record);

  Loop& loop_;
  const bool& ending_;
  std::vector<Record*> finished_;
  size_t alive_ = 0;
};

}  // namespace sluice::host
