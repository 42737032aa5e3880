// Empty file systems and partition tables, for the calls that take an image and may be generated.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "random.hpp"

namespace sluice::mutation {

// Small but valid, with features and geometry chosen at random.
std::string format_ext4(Random& random);
std::string format_fat(Random& random);
std::string format_partitions(Random& random);

class DiskImages {
 public:
  // Compressed. The end of the call's name says of which kind; for an unknown one it is empty.
  const std::string& for_call(Random& random, std::string_view call_name) const;

 private:
  // Compressing takes milliseconds, so each kind has a few variants that are made once.
  mutable std::map<std::pair<size_t, uint64_t>, std::string> made_;
};

}  // namespace sluice::mutation
