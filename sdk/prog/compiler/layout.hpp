// Where the fields of structs and unions lie, by the rules of C on amd64.
#pragma once

#include "contents.hpp"

namespace sluice::prog {

struct LayoutAttributes {
  bool packed = false;
  bool varlen = false;
  uint64_t alignment = 0;
  uint64_t size = 0;  // It is padded to this, if it is smaller.
};

// Sets size and alignment, places bitfields, and inserts padding fields.
void lay_out_struct(Target::Contents& contents, Type& type, const LayoutAttributes& attributes);
void lay_out_union(Type& type, const LayoutAttributes& attributes);

}  // namespace sluice::prog
