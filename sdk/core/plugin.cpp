#include "sluice/plugin.hpp"

namespace sluice::detail {

bool Instance::prepare(std::unique_ptr<Instance> instance, sluice_text options, void** self) {
  return Context::guard(instance->context_.host(), [&] {
    instance->read(Options(view(options)));
    *self = instance.release();
  });
}

bool Instance::construct(void* self, sluice_text input, sluice_endpoints* out) {
  const auto next = [](void* opaque) {
    auto& instance = *static_cast<Instance*>(opaque);
    sluice_request* request = nullptr;
    Context::guard(instance.context_.host(), [&] { request = instance.source_->next().release(); });
    return request;
  };
  const auto listen = [](void* opaque, sluice_listener listener) {
    static_cast<Instance*>(opaque)->source_->listen(
        {[listener] { listener.wake(listener.self); },
         [listener](std::string_view report) { listener.end(listener.self, borrow(report)); }});
  };
  const auto submit = [](void* opaque, sluice_request* request) {
    auto& instance = *static_cast<Instance*>(opaque);
    Context::guard(instance.context_.host(), [&] { instance.executor_->submit(Request(request)); });
  };

  auto& instance = *static_cast<Instance*>(self);
  return Context::guard(instance.context_.host(), [&] {
    instance.build(view(input));
    if (instance.source_ != nullptr) {
      out->source = {self, next, listen};
    }
    if (instance.executor_ != nullptr) {
      out->executor = {self, submit};
    }
  });
}

void Instance::destroy(void* self) {
  const std::unique_ptr<Instance> instance(static_cast<Instance*>(self));
  Context::guard(instance->context_.host(), [&] { instance->stop(); });
}

}  // namespace sluice::detail
