#include "host/flags.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/case_conv.hpp>

#include "sluice/error.hpp"

namespace sluice::host {
namespace {

std::string placeholder(const json::object& schema) {
  if (schema.contains("items")) {
    return placeholder(schema.at("items").as_object());
  }
  if (schema.contains("enum") && text_of(schema, "type") == "string") {
    return fmt::format("{}", fmt::join(texts_of(schema, "enum"), "|"));
  }
  const std::string format = text_of(schema, "format");
  if (!format.empty()) {
    return format == "duration" ? "TIME" : "PATH";
  }
  return text_of(schema, "type") == "string" ? "TEXT" : "N";
}

void declare(CLI::App& app, const Section& parameter, std::vector<std::string>& words) {
  const json::object schema = parameter.values();
  std::string help = text_of(schema, "help");
  if (flag_of(schema, "required") && !schema.contains("default")) {
    help += " (required)";
  } else if (schema.contains("default") && schema.at("default") != false &&
             schema.at("default") != json::array()) {
    help += fmt::format(" (default: {})", json::serialize(schema.at("default")));
  }
  if (text_of(schema, "type") == "boolean") {
    const auto set = [&words](int64_t count) { words = {count > 0 ? "true" : "false"}; };
    app.add_flag_function(fmt::format("--{0},!--no-{0}", parameter.name), set, help)->take_last();
    return;
  }
  CLI::Option* option = nullptr;
  if (schema.contains("items")) {
    option = app.add_option(spelling(parameter), words, help)
                 ->allow_extra_args(flag_of(schema, "positional"));
  } else {
    const auto set = [&words](const std::string& word) { words = {word}; };
    option = app.add_option_function<std::string>(spelling(parameter), set, help);
  }
  option->type_name(placeholder(schema));
}

void declare_all(CLI::App& app, const std::vector<Section>& parameters, Arguments& arguments) {
  app.set_help_flag();
  for (const Section& parameter : parameters) {
    try {
      declare(app, parameter, arguments[parameter.name]);
    } catch (const CLI::ConstructionError& error) {
      parameter.origin.reject(fmt::format("{}; rename the parameter", error.what()));
    }
  }
}

}  // namespace

std::string flags_help(const std::string& command, const Config& config) {
  CLI::App app(config.description, command);
  Arguments unused;
  declare_all(app, config.parameters, unused);
  // main() takes these out before a pipeline is read.
  app.add_option("--set", "Set one key of a component, such as vm.memory=4096")
      ->type_name("KEY=VALUE");
  app.add_flag("--json")->description("Print a summary as JSON; all else goes to standard error");
  app.add_flag("--verbose")->description("Log details");
  return app.help();
}

Arguments parse_flags(const std::string& command, const Config& config,
                      std::vector<std::string> words) {
  CLI::App app(config.description, command);
  Arguments arguments;
  declare_all(app, config.parameters, arguments);
  declare_all(app, config.idle_parameters, arguments);
  app.allow_extras();
  std::string problem;
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") {
      std::vector<std::string> flags{"--json", "--verbose", "--set", "--help"};
      std::ranges::transform(config.parameters, std::back_inserter(flags), spelling);
      problem = fmt::format("{}: not expected here{}", extra,
                            did_you_mean(extra.substr(0, extra.find('=')), flags));
      break;
    }
  }
  if (!problem.empty()) {
    throw UsageError(problem.ends_with('?') ? problem
                                            : fmt::format("{}; see `{} --help`", problem, command));
  }
  return arguments;
}

}  // namespace sluice::host
