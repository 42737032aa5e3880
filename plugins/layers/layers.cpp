#include "layers.hpp"

namespace sluice::layers {

std::vector<Source*> linked_sources(Context& context) {
  std::vector<Source*> sources(context.link_count("sources"));
  for (size_t i = 0; i < sources.size(); ++i) {
    sources[i] = &context.source("sources", i);
  }
  return sources;
}

}  // namespace sluice::layers

namespace layers = sluice::layers;

SLUICE_PLUGIN(layers::budget(), layers::dedup(), layers::defaults(), layers::merge(),
              layers::order(), layers::priority(), layers::queue(), layers::retry(),
              layers::sequence())
