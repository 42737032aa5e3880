#include "sluice/symbols/points.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "sluice/error.hpp"

namespace sluice::symbols {
namespace {

void require_same_build(const Binary& kernel, const MachineInfo& machine) {
  const std::string id = kernel.build_id();
  if (!id.empty() && !machine.build_id.empty() && id != machine.build_id) {
    throw UsageError(fmt::format(
        "{}: its build id is {}, and that of the kernel that ran is {}; name that kernel with "
        "--kernel, or fuzz this one",
        kernel.path().string(), id, machine.build_id));
  }
}

// Remembers an answer for each name. A Binary keeps one copy of each, so its address is the key.
template <class T>
class ByName {
 public:
  explicit ByName(std::function<T(std::string_view)> answer) : answer_(std::move(answer)) {}

  const T& operator()(std::string_view name) {
    const auto [entry, added] = answers_.try_emplace(name.data());
    if (added) {
      entry->second = answer_(name);
    }
    return entry->second;
  }

 private:
  std::function<T(std::string_view)> answer_;
  std::unordered_map<const char*, T> answers_;
};

bool wildcard_matches(const std::string& pattern, std::string_view text, int flags = 0) {
  return fnmatch(pattern.c_str(), std::string(text).c_str(), flags) == 0;
}

bool names_file(std::string pattern, std::string_view path) {
  pattern.erase(pattern.find_last_not_of('/') + 1);
  pattern.erase(0, pattern.starts_with("./") ? 2 : 0);
  if (path.starts_with('/') && !pattern.starts_with('/')) {
    const bool is_path = pattern.find_first_of("./") != std::string::npos;
    return is_path && wildcard_matches("*/" + pattern, path, FNM_LEADING_DIR);
  }
  return wildcard_matches(pattern, path, FNM_LEADING_DIR | FNM_PATHNAME);
}

void add_named(Binaries& binaries, std::span<const Point> points, const std::string& pattern,
               std::vector<uint64_t>& pcs) {
  ByName<bool> function([&](auto name) { return wildcard_matches(pattern, name); });
  ByName<bool> file([&](auto path) {
    return names_file(pattern, binaries.short_path(path)) ||
           (pattern.starts_with('/') && names_file(pattern, path));
  });
  const size_t before = pcs.size();
  for (const Point& point : points) {
    const auto named = [&](const Frame& frame) {
      return function(frame.function) || file(frame.file);
    };
    if (point.binary->name() == pattern || std::ranges::any_of(point.frames(), named)) {
      pcs.push_back(point.pc);
    }
  }
  if (pcs.size() == before) {
    throw UsageError(fmt::format(
        "'{}': no function, module, file or folder of that name has coverage points; check that it "
        "is built with KCOV, and that a module is given with --module",
        pattern));
  }
}

// The line is added, or within two lines of where some were removed.
bool is_touched(const ChangedFile& file, uint32_t line) {
  const auto cut = std::ranges::lower_bound(file.cuts, line - 1);
  return file.added.contains(line) || (cut != file.cuts.end() && *cut <= line + 2);
}

void add_changed(Binaries& binaries, std::span<const Point> points,
                 std::span<const ChangedFile> diff, std::vector<uint64_t>& pcs) {
  std::set<std::pair<std::string_view, std::string_view>> changed;
  const size_t before = pcs.size();
  each_frame_in(binaries, points, diff, [&](const Point& point, auto&, const Frame& frame) {
    changed.emplace(frame.function, frame.file);
    pcs.push_back(point.pc);
  });
  if (pcs.size() == before) {
    throw UsageError(
        "the diff changes no code that has coverage points; build the kernel with it applied, and "
        "give a module with --module");
  }
  for (const Point& point : points) {
    const auto inside = [&](const Frame& f) { return changed.contains({f.function, f.file}); };
    if (std::ranges::any_of(point.frames(), inside)) {
      pcs.push_back(point.pc);
    }
  }
}

}  // namespace

std::vector<Point> coverage_points(Binaries& binaries, const MachineInfo& machine) {
  if (const Binary* kernel = binaries.find("vmlinux")) {
    require_same_build(*kernel, machine);
  }
  if (std::ranges::none_of(binaries.all(), &Binary::has_lines)) {
    throw UsageError(
        "the kernel: there is no vmlinux with debug information; give --kernel a folder that was "
        "built with CONFIG_DEBUG_INFO_DWARF4 or _DWARF5");
  }
  std::vector<Point> points;
  for (const KernelObject& object : machine.objects) {
    if (Binary* binary = binaries.find(object.name)) {
      for (const uint64_t address : binary->coverage_points()) {
        points.push_back({address - binary->text_address() + object.address, binary, address});
      }
    }
  }
  std::ranges::sort(points, {}, &Point::pc);
  return points;
}

void each_frame_in(Binaries& binaries, std::span<const Point> points,
                   std::span<const ChangedFile> diff, const ChangeVisitor& visit) {
  ByName<const ChangedFile*> change([&](std::string_view file) {
    const std::string_view path = binaries.short_path(file);
    const auto found = std::ranges::find_if(diff, [&](auto& changed) { return changed.is(path); });
    return found == diff.end() ? nullptr : &*found;
  });
  const LineFilter touched = [&](std::string_view path, uint32_t line) {
    const ChangedFile* file = change(path);
    return file != nullptr && is_touched(*file, line);
  };
  // Decoding is slow, so it is kept to the functions that the diff has a part in.
  std::set<const Function*> functions;
  for (Binary& binary : binaries.all()) {
    functions.merge(binary.functions_with(touched));
  }
  for (const Point& point : points) {
    if (!functions.contains(point.binary->function_at(point.address - 1))) {
      continue;
    }
    for (const uint64_t address : point.binary->block(point.address)) {
      for (const Frame& frame : point.binary->frames(address)) {
        if (touched(frame.file, frame.line)) {
          visit(point, *change(frame.file), frame);
        }
      }
    }
  }
}

std::vector<uint64_t> focus_pcs(Binaries& binaries, const MachineInfo& machine,
                                std::span<const std::string> patterns,
                                std::span<const ChangedFile> diff) {
  const std::vector<Point> points = coverage_points(binaries, machine);
  std::vector<uint64_t> pcs;
  for (const std::string& pattern : patterns) {
    add_named(binaries, points, pattern, pcs);
  }
  if (!diff.empty()) {
    add_changed(binaries, points, diff, pcs);
  }
  std::ranges::sort(pcs);
  pcs.erase(std::ranges::unique(pcs).begin(), pcs.end());
  return pcs;
}

}  // namespace sluice::symbols
