#include "host/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/config.hpp"
#include "sluice/error.hpp"

namespace sluice::host {
namespace {

void describe_options(std::string& text, const json::object& options, const std::string& above) {
  for (const auto& [name, value] : options) {
    const json::object& schema = value.as_object();
    const json::object& item = schema.contains("items") ? schema.at("items").as_object() : schema;
    std::string facts = &item != &schema ? "list of " : "";
    facts += item.contains("enum") ? json::serialize(item.at("enum"))
                                   : text_of(item, item.contains("format") ? "format" : "type");
    facts += flag_of(schema, "required") ? ", required" : "";
    facts += schema.contains("default")
                 ? ", default `" + json::serialize(schema.at("default")) + "`"
                 : "";
    text += fmt::format("- `{}{}` ({}): {}\n", above, std::string_view(name), facts,
                        text_of(schema, "help"));
    if (item.contains("properties")) {
      describe_options(text, item.at("properties").as_object(), above + std::string(name) + ".");
    }
  }
}

}  // namespace

std::map<std::string, std::filesystem::path> installed_commands(
    const std::filesystem::path& pipelines) {
  std::map<std::string, std::filesystem::path> commands;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(pipelines)) {
    std::string name = entry.path().lexically_relative(pipelines).replace_extension();
    if (entry.path().extension() == ".json" && !name.starts_with("parts/")) {
      std::ranges::replace(name, '/', ' ');
      commands.emplace(name, entry.path());
    }
  }
  return commands;
}

std::string overview(const std::filesystem::path& pipelines) {
  std::string text =
      "Sluice tests and fuzzes operating-system kernels in virtual machines.\n\n"
      "Usage: sluice COMMAND [OPTIONS]; `sluice COMMAND --help` lists the options.\n\n";
  const auto row = [&](std::string_view command, std::string_view job) {
    text += fmt::format("  {:<22}{}\n", command, job);
  };
  for (const auto& [command, file] : installed_commands(pipelines)) {
    try {
      row(command, read_config(file, pipelines).description);
    } catch (const UsageError& error) {
      row(command, error.what());
    }
  }
  row("run FILE", "Run a pipeline of your own");
  row("validate FILE", "Check a pipeline without booting anything");
  row("plugins [NAME...]", "List components with their links and options");
  return text;
}

std::string describe_type(const Type& type) {
  std::string text = fmt::format("## {}\n\n{}\n\n", type.name, text_of(type.manifest, "summary"));
  for (const auto& [role, verb] : {std::pair{"source", "Gives"}, {"executor", "Accepts"}}) {
    if (const auto kinds = texts_of(type.manifest, role); !kinds.empty()) {
      text += fmt::format("{} `{}`.\n\n", verb, fmt::join(kinds, "`, `"));
    }
  }
  for (const auto& [name, value] : type.links()) {
    const json::object& link = value.as_object();
    text += fmt::format("- `{}` (link to {}{}{}): {}\n", std::string_view(name),
                        text_of(link, "role"), flag_of(link, "many") ? "s" : "",
                        flag_of(link, "optional") ? ", optional" : "", text_of(link, "help"));
  }
  describe_options(text, type.options(), "");
  return text.ends_with("\n\n") ? text : text + "\n";
}

}  // namespace sluice::host
