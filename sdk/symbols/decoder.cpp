#include "decoder.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace sluice::symbols {
namespace {

constexpr size_t kLongestBlock = 4096;

}  // namespace

Decoder::Decoder(const ElfFile& elf) : elf_(elf), points_(elf.coverage_points()) {
  if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK) {
    throw std::runtime_error("Capstone: it cannot decode x86-64; install a build that can");
  }
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  instruction_ = cs_malloc(handle_);
}

Decoder::~Decoder() {
  cs_free(instruction_, 1);
  cs_close(&handle_);
}

bool Decoder::decode(uint64_t address) {
  const std::string_view code = elf_.code_at(address);
  const auto* bytes = reinterpret_cast<const uint8_t*>(code.data());
  size_t size = code.size();
  return size != 0 && cs_disasm_iter(handle_, &bytes, &size, &address, instruction_);
}

// The compiler gave every block of the source a point, so a branch that is followed by another
// branch and not by a point is a sanitizer's, and both its ways meet again. What follows the last
// branch belongs to the next block.
std::vector<uint64_t> Decoder::block(const Function& function, uint64_t point) {
  std::vector<uint64_t> addresses{point - 1};
  std::optional<size_t> up_to_branch;
  for (uint64_t at = point;
       at - function.address < function.size && addresses.size() < kLongestBlock && decode(at);) {
    const uint64_t next = at + instruction_->size;
    if (std::ranges::binary_search(points_, next)) {
      break;
    }
    addresses.push_back(at);
    const cs_x86_op& target = instruction_->detail->x86.operands[0];
    if (instruction_->id == X86_INS_JMP) {
      // In a module, a jump that is still to be relocated seems to lead to the next instruction.
      if (target.type != X86_OP_IMM || static_cast<uint64_t>(target.imm) == next) {
        break;
      }
      at = target.imm;
    } else if (instruction_->id == X86_INS_RET || instruction_->id == X86_INS_UD2 ||
               instruction_->id == X86_INS_INT3) {
      break;
    } else {
      if (cs_insn_group(handle_, instruction_, CS_GRP_JUMP)) {
        up_to_branch = addresses.size();
      }
      at = next;
    }
  }
  addresses.resize(up_to_branch.value_or(addresses.size()));
  return addresses;
}

}  // namespace sluice::symbols
