// A layer that breaks one rule, to show that the suite notices.
#include "sluice/exec.hpp"
#include "sluice/plugin.hpp"

namespace {

class Faulty final : public sluice::Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "faulty",
    "source": [],
    "links": {"source": {"role": "source"}},
    "options": {"fault": {"type": "string", "enum": ["sleeps", "drops", "lies", "lingers"]}}
  })";

  Faulty(sluice::Context& context, const sluice::Options& options)
      : context_(context), inner_(context.source("source")), fault_(options.text("fault")) {
    if (fault_ == "lingers") {
      inner_.listen({[this] { wake(); }, {}});
    } else if (fault_ != "sleeps") {
      follow(inner_);
    }
  }

  sluice::Request next() override {
    sluice::Request request = inner_.next();
    while (fault_ == "drops" && request && !is_exec(request)) {
      request = inner_.next();
    }
    if (fault_ == "lies" && request) {
      context_.on_finish(request,
                         [](sluice::Request& done) { done.get()->result.status = SLUICE_SUCCESS; });
    }
    return request;
  }

 private:
  sluice::Context& context_;
  sluice::Source& inner_;
  std::string fault_;
};

}  // namespace

SLUICE_PLUGIN(sluice::factory<Faulty>())
