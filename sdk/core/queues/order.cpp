#include "sluice/queues/order.hpp"

namespace sluice {

Group::Group(std::vector<Source*> sources)
    : sources_(std::move(sources)), running_(sources_.size()) {
  const auto ended = [this](std::string_view report) {
    if (--running_ == 0) {
      end(report);
    }
  };
  for (Source* source : sources_) {
    source->listen({[this] { wake(); }, ended});
  }
}

Request Order::next() {
  for (Source* source : sources()) {
    if (Request request = source->next()) {
      return request;
    }
  }
  return {};
}

}  // namespace sluice
