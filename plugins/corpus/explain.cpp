#include "explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_set>

#include "sluice/corpus/kinds.hpp"
#include "sluice/corpus/store.hpp"
#include "sluice/error_name.hpp"
#include "sluice/json.hpp"
#include "sluice/prog/call_set.hpp"

namespace sluice::corpus {
namespace {

constexpr size_t kProducersShown = 4;
constexpr size_t kResultsShown = 6;
// Fewer runs than this can all fail by chance.
constexpr uint64_t kRunsForVerdict = 20;

struct Need {
  std::string resource;
  std::vector<std::string> producers;  // The few enabled ones that succeeded most.
  uint64_t more_producers = 0;
  bool produced = false;  // One of them has succeeded.
};
BOOST_DESCRIBE_STRUCT(Need, (), (resource, producers, more_producers, produced))

struct Explanation {
  bool enabled = false;
  std::string reason;  // Why it is disabled, or held back.
  std::vector<Need> needs;
  uint64_t executions = 0;
  uint64_t unfinished = 0;
  std::map<std::string, uint64_t> results;
  uint64_t programs = 0;  // Kept for its sake.
  uint64_t coverage = 0;  // The PCs that it reaches in those.
  std::string example;    // The one that added most.
  std::string remark;
};
BOOST_DESCRIBE_STRUCT(Explanation, (),
                      (enabled, reason, needs, executions, unfinished, results, programs, coverage,
                       example, remark))

using Explanations = std::map<std::string, Explanation>;
using StatsByCall = std::map<std::string, CallStats>;

// The descriptions may have moved or broken since the campaign; the rest is still worth telling.
std::shared_ptr<const prog::Target> load_descriptions(Context& context, const Campaign& campaign) {
  try {
    return prog::load_target(campaign.descriptions, context.prefix());
  } catch (const UsageError& error) {
    context.warn("what calls need is not shown: {}", error.what());
    return nullptr;
  }
}

Explanations matching_calls(const std::string& pattern, const CheckReport& report,
                            const prog::Target* target) {
  Explanations all;
  if (target != nullptr) {
    for (const prog::Syscall& call : target->calls()) {
      all[std::string(call.name)].reason = "described after the campaign began; run it again";
    }
    for (const prog::DroppedCall& call : target->dropped_calls()) {
      all[call.name].reason = fmt::format(
          "the constant {} has no value; 'sluice descriptions extract' finds it", call.constant);
    }
  }
  for (const auto& [name, reason] : report.disabled_calls) {
    all[name].reason = reason;
  }
  for (const std::string& name : report.enabled_calls) {
    all[name] = {.enabled = true};
  }
  std::vector<std::string> others;
  std::erase_if(all, [&](const auto& call) {
    others.push_back(call.first);
    return !prog::matches(pattern, call.first);
  });
  if (all.empty()) {
    throw UsageError(fmt::format("{}: the campaign's descriptions have no such call{}", pattern,
                                 did_you_mean(pattern, others)));
  }
  return all;
}

uint64_t successes(const StatsByCall& stats, const std::string& call) {
  const auto found = stats.find(call);
  const bool any = found != stats.end() && found->second.results.contains(0);
  return any ? found->second.results.at(0) : 0;
}

// Works each resource out once: thousands of calls need an fd, and hundreds give one.
class Needs {
 public:
  Needs(const CheckReport& report, const StatsByCall& stats)
      : enabled_(report.enabled_calls.begin(), report.enabled_calls.end()), stats_(stats) {}

  std::vector<Need> of(const prog::Syscall& call) {
    std::vector<Need> needs;
    for (const prog::Resource* resource : call.inputs) {
      const auto [entry, fresh] = known_.try_emplace(resource);
      if (fresh) {
        entry->second = need_of(*resource);
      }
      needs.push_back(entry->second);
    }
    return needs;
  }

 private:
  Need need_of(const prog::Resource& resource) const {
    std::multimap<uint64_t, std::string, std::greater<>> ranked;
    for (const prog::Syscall* producer : resource.constructors) {
      if (enabled_.contains(producer->name)) {
        ranked.emplace(successes(stats_, std::string(producer->name)), producer->name);
      }
    }
    Need need{.resource = std::string(resource.name)};
    for (const auto& [count, name] : ranked) {
      need.produced |= count > 0;
      if (need.producers.size() < kProducersShown) {
        need.producers.push_back(name);
      }
    }
    need.more_producers = ranked.size() - need.producers.size();
    return need;
  }

  std::set<std::string_view> enabled_;
  const StatsByCall& stats_;
  std::map<const prog::Resource*, Need> known_;
};

std::string remark_on(const CallStats& stats, const std::vector<Need>& needs) {
  if (stats.executions < kRunsForVerdict || stats.results.contains(0)) {
    return {};
  }
  if (stats.results.empty()) {
    return "It never returns: nothing that the programs do wakes it.";
  }
  const int32_t error = stats.results.begin()->first;
  const std::string symptom =
      stats.results.size() > 1
          ? "It never succeeds"
          : fmt::format("It always fails with {} ({})", error_name(error), strerror(error));
  const auto lacking = std::ranges::find(needs, false, &Need::produced);
  if (lacking != needs.end()) {
    return fmt::format("{}, and no call has produced its {}: start with those.", symptom,
                       lacking->resource);
  }
  return symptom + ": compare its description with what the kernel checks first.";
}

void add_stats(Explanation& explanation, const CallStats& stats) {
  explanation.executions = stats.executions;
  explanation.unfinished = stats.unfinished;
  for (const auto& [error, count] : stats.results) {
    explanation.results[error_name(error)] = count;
  }
  if (explanation.enabled) {
    explanation.reason = stats.held_back;
  }
  explanation.remark = remark_on(stats, explanation.needs);
}

void add_coverage(Explanations& explanations, const Reader& reader) {
  struct Tally {
    std::unordered_set<uint64_t> pcs;
    size_t best = 0;
    int64_t last_id = 0;
  };
  std::map<std::string, Tally> tallies;
  reader.each_confirmed([&](const Entry& entry) {
    for (const Reach& reach : entry.reaches) {
      const auto found = explanations.find(reach.call);
      if (found == explanations.end()) {
        continue;
      }
      Explanation& explanation = found->second;
      Tally& tally = tallies[reach.call];
      tally.pcs.insert(reach.cover.begin(), reach.cover.end());
      explanation.coverage = tally.pcs.size();
      explanation.programs += std::exchange(tally.last_id, entry.id) != entry.id ? 1 : 0;
      if (entry.signal.size() > tally.best) {
        tally.best = entry.signal.size();
        explanation.example = entry.text;
      }
    }
  });
}

std::string format_need(const Need& need) {
  if (need.producers.empty()) {
    return need.resource + ", which no enabled call produces";
  }
  return fmt::format(
      "{}, from {}{}", need.resource, fmt::join(need.producers, ", "),
      need.more_producers > 0 ? fmt::format(" and {} more", need.more_producers) : "");
}

std::string format_results(const Explanation& call) {
  std::multimap<uint64_t, std::string, std::greater<>> ranked;
  for (const auto& [name, count] : call.results) {
    ranked.emplace(count, name);
  }
  if (call.unfinished > 0) {
    ranked.emplace(call.unfinished, "still blocked");
  }
  std::vector<std::string> parts;
  for (const auto& [count, name] : ranked) {
    parts.push_back(fmt::format("{} {}", name, count));
  }
  if (parts.size() > kResultsShown) {
    parts.resize(kResultsShown);
    parts.push_back(fmt::format("{} rarer", ranked.size() - kResultsShown));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string format_call(const std::string& name, const Explanation& call, bool with_example) {
  std::string out =
      call.enabled ? name + ": enabled\n" : fmt::format("{}: disabled: {}\n", name, call.reason);
  const auto row = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) {
      out += fmt::format("  {:<10} {}\n", label, text);
    }
  };
  for (const Need& need : call.needs) {
    row("needs", format_need(need));
  }
  if (!call.enabled) {
    return out;
  }
  row("held back", call.reason);
  row("ran", fmt::format("{} times", call.executions));
  row("results", format_results(call));
  row("coverage", call.programs == 0
                      ? "nothing that other calls had not reached"
                      : fmt::format("{} PCs in {} corpus programs", call.coverage, call.programs));
  row("note", call.remark);
  if (with_example && !call.example.empty()) {
    out += "\nThe program with it that added most:\n" + call.example;
  }
  return out;
}

}  // namespace

Explain::Explain(Context& context, const Options& options) {
  const Reader reader(options.text("workdir"));
  const std::optional<Campaign> campaign = reader.campaign();
  if (!campaign) {
    throw UsageError(options.text("workdir") + ": no campaign has run here; run 'sluice fuzz'");
  }
  const auto target = load_descriptions(context, *campaign);
  const StatsByCall stats = reader.calls();
  Needs needs(campaign->report, stats);

  Explanations explanations = matching_calls(options.text("call"), campaign->report, target.get());
  add_coverage(explanations, reader);
  for (auto& [name, explanation] : explanations) {
    if (const prog::Syscall* call = target ? target->call(name) : nullptr) {
      explanation.needs = needs.of(*call);
    }
    if (const auto found = stats.find(name); found != stats.end()) {
      add_stats(explanation, found->second);
    }
    context.print(format_call(name, explanation, explanations.size() == 1));
  }
  context.summarise("explanations", to_json(explanations));
  context.stop();
}

}  // namespace sluice::corpus
