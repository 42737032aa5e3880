#include "sluice/symbols/binary.hpp"

#include <algorithm>

#include "decoder.hpp"
#include "dwarf.hpp"
#include "elf.hpp"

namespace sluice::symbols {

Binary::Binary(const std::filesystem::path& path)
    : path_(path), elf_(std::make_unique<ElfFile>(path)) {}
Binary::Binary(Binary&&) noexcept = default;
Binary::~Binary() = default;

const std::string& Binary::name() const { return elf_->name(); }
std::string Binary::build_id() const { return elf_->build_id(); }
uint64_t Binary::text_address() const { return elf_->text_address(); }
std::span<const Function> Binary::functions() const { return elf_->functions(); }
std::vector<uint64_t> Binary::coverage_points() const { return elf_->coverage_points(); }

const Function* Binary::function_at(uint64_t address) const {
  const auto all = functions();
  const auto after = std::ranges::upper_bound(all, address, {}, &Function::address);
  const bool inside = after != all.begin() && address - after[-1].address < after[-1].size;
  return inside ? &after[-1] : nullptr;
}

std::vector<uint64_t> Binary::block(uint64_t point) {
  if (!decoder_) {
    decoder_ = std::make_unique<Decoder>(*elf_);
  }
  const Function* function = function_at(point - 1);
  return function != nullptr ? decoder_->block(*function, point) : std::vector<uint64_t>();
}

std::set<const Function*> Binary::functions_with(const LineFilter& wanted) {
  std::set<const Function*> found;
  for (const uint64_t address : dwarf().starts_of(wanted)) {
    found.insert(function_at(address));
  }
  found.erase(nullptr);
  return found;
}

bool Binary::has_lines() { return !dwarf().empty(); }
std::vector<Frame> Binary::frames(uint64_t address) { return dwarf().frames(address); }
std::string Binary::root_of(std::string_view file) { return dwarf().root_of(file); }
std::string Binary::build_folder() { return dwarf().build_folder(); }

DebugInfo& Binary::dwarf() {
  if (!dwarf_) {
    dwarf_ = std::make_unique<DebugInfo>(path_, *elf_);
  }
  return *dwarf_;
}

Binaries::Binaries(const std::filesystem::path& vmlinux, std::span<const std::string> modules) {
  if (!vmlinux.empty()) {
    Binary& kernel = binaries_.emplace_back(vmlinux);
    roots_ = {kernel.root_of("/init/main.c"), kernel.build_folder()};
    std::erase(roots_, "");
    std::ranges::sort(roots_, std::greater(), &std::string::size);
  }
  for (const std::string& module : modules) {
    binaries_.emplace_back(module);
  }
}

Binary* Binaries::find(std::string_view name) {
  const auto found = std::ranges::find(binaries_, name, &Binary::name);
  return found == binaries_.end() ? nullptr : &*found;
}

std::string_view Binaries::short_path(std::string_view file) {
  for (const std::string& root : roots_) {
    if (file.starts_with(root) && file.substr(root.size()).starts_with('/')) {
      return file.substr(root.size() + 1);
    }
  }
  return file;
}

}  // namespace sluice::symbols
