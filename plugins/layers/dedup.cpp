#include <unordered_map>

#include "layers.hpp"
#include "sluice/exec.hpp"
#include "sluice/queues/queue.hpp"

namespace sluice::layers {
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

// Only an answer is remembered, that is success or failure. After any other end the next waiter
// runs in its own right.
class DedupLayer final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "dedup",
    "summary": "Runs equal exec requests once. It keeps every answer, so it suits short jobs only.",
    "source": [],
    "links": {"source": {"role": "source", "help": "What to wrap"}}
  })";

  DedupLayer(Context& context, const Options& /*options*/) : context_(context) {
    follow(inner_);
    follow(promoted_);
  }

  Request next() override {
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

 private:
  struct Entry {
    std::optional<Result> answer;
    std::vector<Request> waiters;
  };

  // `key` is the map's own, which stays where it is until its entry is erased.
  void lead(Request& request, const std::string& key) {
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

  Context& context_;
  Source& inner_ = context_.source("source");
  std::unordered_map<std::string, Entry> entries_;
  Queue promoted_;
  int64_t& saved_ = context_.counter("saved", "Requests answered without a run of their own");
};

}  // namespace

const sluice_factory* dedup() { return factory<DedupLayer>(); }

}  // namespace sluice::layers
