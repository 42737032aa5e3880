// Compiled descriptions of Linux on amd64.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/error.hpp"
#include "sluice/prog/type.hpp"

namespace sluice::prog {

inline constexpr uint64_t kPageSize = 4096;

struct CallAttributes {
  bool disabled = false;
  bool ignore_return = false;
  bool breaks_returns = false;
  bool no_generate = false;
  bool no_minimize = false;
  bool no_squash = false;
  bool remote_cover = false;
  bool automatic = false;  // Written by a tool, and off by default.
  bool automatic_helper = false;
  bool kfuzz_test = false;
  bool snapshot = false;
  uint32_t timeout_ms = 0;
  uint32_t program_timeout_ms = 0;
};

struct Syscall {
  uint32_t id = 0;        // Its index in Target::calls().
  std::string_view name;  // "openat$null"
  std::string_view base;  // "openat"
  int32_t number = -1;    // -1: a pseudo-call.
  // Zeros to pass after `arguments`, as another variant of the call describes more.
  uint32_t missing_arguments = 0;
  std::vector<Field> arguments;
  const Type* result = nullptr;  // A resource, or null.
  CallAttributes attributes;
  std::vector<const Resource*> inputs;   // What it cannot do without.
  std::vector<const Resource*> outputs;  // What it gives, its result included.
  // Whether these occur anywhere in its arguments.
  bool has_conditions = false;
  bool has_checksums = false;

  bool pseudo() const { return number < 0; }
};

// A call that is described but does not compile for the target.
struct DroppedCall {
  std::string name;
  std::string constant;          // The one that is missing.
  bool never_extracted = false;  // No .const file mentions it.
};

// A constant that the target lacks, in a struct or a resource: 1 stands in for it.
struct GuessedConstant {
  std::string name;
  std::string place;  // file:line:column
};

// The types of a squashed pointer: ANY is an array of a union of a blob and resources.
struct AnyTypes {
  const Type* pointer = nullptr;
  const Type* array = nullptr;
  const Type* choice = nullptr;
};

// Nothing but set_glob_values() changes it, so threads may share one.
class Target : public std::enable_shared_from_this<Target> {
 public:
  struct Contents;
  explicit Target(std::unique_ptr<Contents> contents);
  ~Target();

  std::span<const Syscall> calls() const;  // By name.
  std::span<const Resource> resources() const;
  std::span<const DroppedCall> dropped_calls() const;
  std::span<const GuessedConstant> guessed_constants() const;
  size_t type_count() const;
  const Type& type(uint32_t id) const;
  const AnyTypes& any() const;
  // Changes with the text of any file, and not with where the files lie.
  std::string digest() const;

  // These give null or nothing for an unknown name.
  const Syscall* call(std::string_view name) const;
  const Resource* resource(std::string_view name) const;
  std::optional<uint64_t> constant(std::string_view name) const;
  const Type* structure(std::string_view name) const;  // Or a union.

  // The single patterns that glob types need expanded in a guest.
  std::vector<std::string> glob_patterns() const;
  // Takes the paths that each of those gave, and fills Type::strings of the glob types.
  void set_glob_values(const std::map<std::string, std::vector<std::string>>& paths);

  const Contents& contents() const { return *contents_; }

 private:
  std::unique_ptr<Contents> contents_;
};

// The two errors that depend on which descriptions are compiled together.
class UnknownName : public UsageError {
 public:
  using UsageError::UsageError;
};
class DuplicateName : public UsageError {
 public:
  using UsageError::UsageError;
};

// Compiles folders and .txt files together, with the .const files beside them. The word "bundled",
// or an empty list, stands for the set under `prefix` (Context::prefix()). Throws UsageError with
// file:line:column.
std::shared_ptr<Target> load_target(std::span<const std::string> paths, const std::string& prefix);

// The same from memory. A name that ends in ".const" holds constants.
struct DescriptionFile {
  std::string name;
  std::string text;
};
std::shared_ptr<Target> compile_target(std::vector<DescriptionFile> files);

// The files that load_target() compiles.
std::vector<DescriptionFile> read_descriptions(std::span<const std::string> paths,
                                               const std::string& prefix);

// What it takes to get the constants of one .txt file from C headers.
struct ConstantNeeds {
  std::string file;
  std::vector<std::string> includes;
  std::vector<std::string> include_folders;
  std::map<std::string, std::string> defines;  // Name to C expression.
  std::set<std::string> names;
};

// For each file that is for the target and not marked noextract. No .const file is needed.
std::vector<ConstantNeeds> constant_needs(std::vector<DescriptionFile> files);

}  // namespace sluice::prog
