#include "sluice/queues/dedup.hpp"

#include "sluice/exec.hpp"

namespace sluice {
namespace {

std::string key_of(const Request& request) {
  static_assert(std::has_unique_object_representations_v<ExecOptions>);
  const auto& exec = request.payload_as<sluice_exec>();
  std::string key(request.kind());
  key += '\0';
  key.append(reinterpret_cast<const char*>(&exec.options), sizeof(exec.options));
  key += view(exec.body);
  return key;
}

}  // namespace

Dedup::Dedup(Context& context, Source& inner)
    : context_(context),
      inner_(inner),
      saved_(context.counter("saved", "Requests answered without a run of their own")) {
  follow(inner_);
  follow(promoted_);
}

Request Dedup::next() {
  if (Request request = promoted_.next()) {
    return request;
  }
  while (Request request = inner_.next()) {
    if (!is_exec(request)) {
      return request;
    }
    const auto [found, first] = entries_.try_emplace(key_of(request));
    auto& [key, entry] = *found;
    if (first) {
      lead(request, key);
      return request;
    }
    if (entry.answer) {
      ++saved_;
      request.finish(*entry.answer);
    } else {
      entry.waiters.push_back(std::move(request));
    }
  }
  return {};
}

// `key` is the map's own, which stays where it is until its entry is erased.
void Dedup::lead(Request& request, const std::string& key) {
  context_.on_finish(request, [this, &key](Request& finished) {
    const auto found = entries_.find(key);
    Entry& entry = found->second;
    if (finished.status() == Status::success || finished.status() == Status::failed) {
      entry.answer = finished.result();
      for (Request& waiter : std::exchange(entry.waiters, {})) {
        ++saved_;
        waiter.finish(*entry.answer);
      }
    } else if (entry.waiters.empty()) {
      entries_.erase(found);
    } else {
      Request heir = std::move(entry.waiters.back());
      entry.waiters.pop_back();
      lead(heir, key);
      promoted_.submit(std::move(heir));
    }
  });
}

}  // namespace sluice
