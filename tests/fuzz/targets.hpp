// Descriptions for the fuzz targets that parse programs.
#pragma once

#include "sluice/prog/target.hpp"

// `folder` is within the project.
inline std::shared_ptr<const sluice::prog::Target> load_own_target(const std::string& folder) {
  return sluice::prog::load_target(std::vector{SLUICE_SOURCE_DIR "/" + folder}, "");
}
