// Follows machine code, through Capstone.
#pragma once

#include <capstone/capstone.h>

#include "elf.hpp"

namespace sluice::symbols {

class Decoder {
 public:
  explicit Decoder(const ElfFile& elf);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  std::vector<uint64_t> block(const Function& function, uint64_t point);

 private:
  bool decode(uint64_t address);

  const ElfFile& elf_;
  std::vector<uint64_t> points_;
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace sluice::symbols
