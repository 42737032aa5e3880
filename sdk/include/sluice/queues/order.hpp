#pragma once

#include <string>
#include <vector>

#include "sluice/flow.hpp"

namespace sluice {

// A Source over several, which ends when all of them have, with the last report.
class Group : public Source {
 protected:
  explicit Group(std::vector<Source*> sources);

  const std::vector<Source*>& sources() const { return sources_; }

 private:
  std::vector<Source*> sources_;
  size_t running_;
};

// The first source with work wins.
class Order : public Group {
 public:
  explicit Order(std::vector<Source*> sources) : Group(std::move(sources)) {}
  Request next() override;
};

}  // namespace sluice
