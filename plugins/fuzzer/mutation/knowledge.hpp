// All that a Mutator has been told or has learned.
#pragma once

#include "call_chooser.hpp"
#include "disk_images.hpp"
#include "examples.hpp"
#include "linux_types.hpp"
#include "mutator.hpp"
#include "sites.hpp"

namespace sluice::mutation {

struct Knowledge {
  Knowledge(const prog::Target& descriptions, Settings given)
      : target(descriptions),
        settings(std::move(given)),
        chooser(target, settings.enabled),
        examples(target),
        sites(target),
        linux_calls(target) {
    settings.frozen.resize(target.calls().size());
    settings.max_calls = std::clamp<size_t>(settings.max_calls, 1, SLUICE_MAX_CALLS);
  }

  const prog::Target& target;
  Settings settings;
  CallChooser chooser;
  Examples examples;
  Sites sites;
  LinuxCalls linux_calls;
  DiskImages images;
};

}  // namespace sluice::mutation
