// What `descriptions check` and `descriptions extract` share.
#pragma once

#include <string>
#include <vector>

#include "sluice/context.hpp"
#include "sluice/options.hpp"
#include "sluice/prog/target.hpp"

namespace sluice::tools {

// The descriptions to work on, and those that they build on.
class DescriptionPaths {
 public:
  DescriptionPaths(const Context& context, const Options& options);

  std::vector<prog::DescriptionFile> own_files() const;

  // Gives all the files to `compile`. If the user named nothing to build on and a type is
  // unknown, the bundled set is tried beneath: a driver's descriptions start from its `fd`.
  template <class F>
  auto compile_with(F compile) {
    try {
      return compile(all_files());
    } catch (const prog::UnknownName& alone) {
      if (!base_.empty()) {
        throw;
      }
      base_ = {"bundled"};
      added_bundled_ = true;
      try {
        return compile(all_files());
      } catch (const prog::DuplicateName&) {
        throw alone;  // They are a set of their own after all.
      }
    }
  }

  // Compiles, prints what came of it, and sets `variants` in the summary.
  void check(Context& context);

 private:
  std::vector<prog::DescriptionFile> all_files() const;

  std::string prefix_;
  std::vector<std::string> own_;
  std::vector<std::string> base_;
  bool added_bundled_ = false;
};

}  // namespace sluice::tools
