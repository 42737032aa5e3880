#include "plugins/from-syzkaller/convert.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "plugins/from-syzkaller/machines.hpp"
#include "sluice/exec.hpp"

namespace sluice::syzkaller {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void convert_folders(Keys& config, Pipeline& pipeline) {
  Texts seeds;
  if (const auto workdir = config.path("workdir")) {
    // A folder of its own, as both tools write to crashes/.
    pipeline.parameter("workdir", (fs::path(*workdir) / "sluice").string());
    seeds.push_back(fs::path(*workdir) / "corpus.db");
  }
  if (const auto checkout = config.path("syzkaller")) {
    const fs::path descriptions = fs::path(*checkout) / "sys/linux";
    if (is_there(descriptions)) {
      pipeline.parameter("descriptions", Texts{descriptions});
      seeds.push_back(descriptions / "test");
    } else {
      pipeline.drop("syzkaller",
                    "it has no sys/linux, so the bundled descriptions or --descriptions apply");
    }
  }
  std::erase_if(seeds, std::not_fn(is_there));
  if (!seeds.empty()) {
    pipeline.parameter("seeds", seeds);
  }
}

void convert_dashboard(Keys& config, Pipeline& pipeline) {
  const std::optional<std::string> address = config.text("http");
  if (!address) {
    return;
  }
  const size_t colon = address->rfind(':');
  const std::string host = address->substr(0, colon);
  pipeline.parameter("http", address->substr(colon + 1));
  if (host != "localhost" && host != "127.0.0.1") {
    pipeline.drop("http", "the dashboard takes the port, but on loopback; see --http");
  }
}

// What a regular expression matches, if that is one name: ^name$, or for a folder ^name/.
std::optional<std::string> name_in(std::string pattern) {
  if (!pattern.starts_with('^') || !(pattern.ends_with('$') || pattern.ends_with('/'))) {
    return std::nullopt;
  }
  pattern = boost::replace_all_copy(pattern.substr(1, pattern.size() - 2), "\\.", ".");
  const bool plain = pattern.find_first_of("\\^$*+?()[]{}|") == std::string::npos;
  return plain && !pattern.empty() ? std::optional(pattern) : std::nullopt;
}

void convert_filter(Keys filter, Texts& focus, Pipeline& pipeline) {
  for (const char* key : {"files", "functions"}) {
    for (const std::string& pattern : filter.texts(key).value_or(Texts())) {
      if (const auto name = name_in(pattern)) {
        focus.push_back(*name);
      } else {
        pipeline.drop(filter.name_of(key), "--focus takes names, not patterns like " + pattern);
      }
    }
  }
  pipeline.drop_rest(filter);
}

void convert_guidance(Keys& config, Pipeline& pipeline) {
  Keys experimental = config.object("experimental");
  if (const auto edges = experimental.flag("cover_edges")) {
    pipeline.parameter("signal", *edges ? "edges" : "pcs");
  }
  if (config.flag("cover") == false) {
    pipeline.parameter("signal", "blind");
  }
  Texts focus;
  convert_filter(config.object("cover_filter"), focus, pipeline);
  for (Keys& area : experimental.objects("focus_areas")) {
    convert_filter(area.object("filter"), focus, pipeline);
    pipeline.drop_rest(area);
  }
  if (!focus.empty()) {
    pipeline.parameter("focus", focus);
  }
  pipeline.drop_rest(experimental);
}

void convert_calls(Keys& config, Pipeline& pipeline) {
  pipeline.parameter("enable", config.texts("enable_syscalls"));
  pipeline.parameter("disable", config.texts("disable_syscalls"));
  pipeline.option("workload", "no_mutate", config.texts("no_mutate_syscalls"));
  const std::optional<std::string> sandbox = config.text("sandbox");
  if (!sandbox || std::ranges::count(kSandboxes, *sandbox, &NamedValue::name) != 0) {
    pipeline.parameter("sandbox", sandbox);
  } else {
    pipeline.drop("sandbox", "there is no such sandbox, so programs run as root; see --sandbox");
  }
}

void convert_crashes(Keys& config, Pipeline& pipeline) {
  pipeline.parameter("reproduce", config.flag("reproduce"));
  pipeline.option("crashes", "suppressions", config.texts("suppressions"));
  pipeline.option("crashes", "ignores", config.texts("ignores"));
  if (const auto logs = config.integer("max_crash_logs")) {
    pipeline.option("crashes", "max_logs", std::clamp<int64_t>(*logs, 2, 10'000));
  }
}

}  // namespace

Pipeline convert(Keys config) {
  const std::string target = config.text("target").value_or("");
  if (target != "linux/amd64" && target != "linux/amd64/amd64") {
    config.reject("target", "'" + target + "' is not supported; Sluice fuzzes linux/amd64");
  }
  Pipeline pipeline;
  convert_machines(config, pipeline);
  convert_folders(config, pipeline);
  convert_calls(config, pipeline);
  convert_guidance(config, pipeline);
  convert_crashes(config, pipeline);
  convert_dashboard(config, pipeline);
  pipeline.drop_rest(config);
  return pipeline;
}

}  // namespace sluice::syzkaller
