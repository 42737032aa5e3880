#include "config.hpp"

#include <random>

namespace sluice::fuzzer {

Config::Config(const Options& options)
    : workdir(options.text("workdir")),
      kernel(options.text("kernel")),
      modules(options.texts("modules")),
      descriptions(options.texts("descriptions")),
      seeds(options.texts("seeds")),
      focus(options.texts("focus")),
      no_mutate(options.texts("no_mutate")),
      seed(options.has("seed") ? options.integer("seed") : std::random_device()()),
      signal(options.text("signal")),
      length(options.integer("length")),
      confirmations(options.integer("confirmations")),
      back_off(options.flag("back_off")) {}

}  // namespace sluice::fuzzer
