#include "sluice/flow.hpp"

#include <exception>

namespace sluice {

void Source::listen(Listener listener) {
  listener_ = std::move(listener);
  if (report_ && listener_.end) {
    listener_.end(*report_);
  }
}

void Source::wake() {
  if (listener_.wake) {
    listener_.wake();
  }
}

void Source::end(std::string_view report) {
  if (report_) {
    return;
  }
  report_ = report;
  if (listener_.end) {
    listener_.end(*report_);
  }
}

void Source::follow(Source& inner) {
  inner.listen({[this] { wake(); }, [this](std::string_view report) { end(report); }});
}

sluice_executor expose(Executor& executor) {
  return {&executor, [](void* self, sluice_request* raw) noexcept {
            try {
              static_cast<Executor*>(self)->submit(Request(raw));
            } catch (const std::exception&) {
              return;  // Unwinding has cancelled the request, which tells its submitter.
            }
          }};
}

}  // namespace sluice
