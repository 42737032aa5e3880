#include "slots.hpp"

#include "sluice/prog/walk.hpp"

namespace sluice::prog {

Slots::Slots(const Program& program) : results_(program.last_result() + 1) {
  std::vector<ResultId> order;
  order.reserve(results_.size());
  for (uint32_t i = 0; i < program.size(); ++i) {
    const auto define = [&](ResultId id) {
      if (id != 0 && id < results_.size() && results_[id].call == kNone) {
        results_[id].call = i;
        order.push_back(id);
      }
    };
    define(program[i].result);
    each_arg(program[i], [&](const Arg& arg) {
      define(arg.dir == Dir::in ? 0 : arg.defines);
      if (arg.uses < results_.size() && results_[arg.uses].call < i) {
        results_[arg.uses].slot = 0;
      }
    });
  }
  for (const ResultId id : order) {
    if (results_[id].slot != kNone) {
      results_[id].slot = count_++;
    }
  }
}

}  // namespace sluice::prog
