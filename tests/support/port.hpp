#pragma once

#include "sluice/file.hpp"

namespace sluice::testing {

// A TCP port that is taken on 127.0.0.1, though nothing listens there, until this is dropped.
class ReservedPort {
 public:
  ReservedPort();
  int number() const { return number_; }

 private:
  Descriptor socket_;
  int number_ = 0;
};

}  // namespace sluice::testing
