// Serves other plugins: the kinds of sluice/corpus/kinds.hpp.
#pragma once

#include "intake.hpp"

namespace sluice::fuzzer {

class Desk final : public Executor {
 public:
  Desk(Lab& lab, Intake& intake) : lab_(lab), intake_(intake), jobs_(lab.context) {}

  void submit(Request request) override;

 private:
  void add(Request& request);
  Task<> list(Request request, corpus::Cursor cursor);
  corpus::CallTable calls() const;

  Lab& lab_;
  Intake& intake_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
