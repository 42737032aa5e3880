// The packed form is varints in the order of a walk. Types say all the rest.
#include <algorithm>

#include "defaults.hpp"
#include "slots.hpp"
#include "sluice/prog/edit.hpp"

namespace sluice::prog {
namespace {

enum PackedPointer : uint8_t { kPlainPointer, kSquashedPointer, kSpecialPointer };

class Packer {
 public:
  explicit Packer(const Program& program) : program_(program), slots_(program) {}

  std::string run() {
    out_.reserve(64 * program_.size());
    put(slots_.count());
    for (index_ = 0; index_ < program_.size(); ++index_) {
      const Call& call = program_[index_];
      put(call.syscall->id);
      put(uint64_t{call.properties.fail_nth} << 1 | call.properties.async);
      put(call.properties.rerun);
      put(slots_.defined(call.result, index_) + 1);
      for (const Arg& arg : call.args) {
        put(arg);
      }
    }
    out_.shrink_to_fit();
    return std::move(out_);
  }

 private:
  void put(uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
      out_ += static_cast<char>(number | 0x80);
    }
    out_ += static_cast<char>(number);
  }

  void put(const Arg& arg) {
    const Type& type = *arg.type;
    if (type.kind == Kind::resource) {
      put_resource(arg);
    } else if (type.kind == Kind::pointer || type.kind == Kind::vma) {
      const bool squashed = is_squashed(program_.target(), arg);
      put(arg.value << 2 | (arg.special ? kSpecialPointer
                            : squashed  ? kSquashedPointer
                                        : kPlainPointer));
      if (type.kind == Kind::vma) {
        put(arg.vma_size);
      }
    } else if (type.kind == Kind::buffer) {
      const std::string_view kept(arg.data.data(), arg.data.find_last_not_of('\0') + 1);
      put(arg.size());
      put(kept.size());
      out_ += kept;
    } else if (type.kind == Kind::array) {
      put(arg.inner.size());
    } else if (type.kind != Kind::structure && !type.padding) {
      put(arg.value ^ default_value(type));
    }
    for (const Arg& inner : arg.inner) {
      put(inner);
    }
  }

  void put_resource(const Arg& arg) {
    if (arg.dir != Dir::in) {
      put(slots_.defined(arg.defines, index_) + 1);
    }
    const uint32_t slot = slots_.used(arg.uses, index_);
    put(slot + 1);
    if (slot == Slots::kNone) {
      put(literal_of(arg) ^ default_value(*arg.type));
    } else {
      put(uint64_t{arg.divide} << 32 | arg.add);
    }
  }

  const Program& program_;
  Slots slots_;
  size_t index_ = 0;
  std::string out_;
};

class Unpacker {
 public:
  Unpacker(const Target& target, std::string_view packed) : target_(target), rest_(packed) {}

  Program run() {
    Program program(target_);
    for (uint64_t slots = get(); slots > 0; --slots) {
      program.new_result();
    }
    while (!rest_.empty()) {
      Call call{&target_.calls()[get()]};
      const uint64_t properties = get();
      call.properties = {static_cast<uint32_t>(properties >> 1), static_cast<uint32_t>(get()),
                         (properties & 1) != 0};
      call.result = get();
      get_fields(call.args, call.syscall->arguments, Dir::in);
      program.append(std::move(call));
    }
    return program;
  }

 private:
  uint64_t get() {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      const unsigned char byte = rest_.at(0);
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return number;
      }
    }
  }

  void get_fields(std::vector<Arg>& args, std::span<const Field> fields, Dir dir) {
    args.resize(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      get(args[i], *fields[i].type, dir_of(fields[i], dir));
    }
  }

  void get(Arg& arg, const Type& type, Dir dir) {
    arg.type = &type;
    arg.dir = dir;
    if (type.kind == Kind::resource) {
      get_resource(arg);
    } else if (type.kind == Kind::pointer || type.kind == Kind::vma) {
      get_pointer(arg);
    } else if (type.kind == Kind::buffer) {
      get_buffer(arg);
    } else if (type.kind == Kind::array) {
      arg.inner.resize(get());
      for (Arg& element : arg.inner) {
        get(element, *type.element, dir);
      }
    } else if (type.kind == Kind::structure) {
      get_fields(arg.inner, type.fields, dir);
    } else if (!type.padding) {
      arg.value = get() ^ default_value(type);
      if (type.kind == Kind::choice) {
        get_fields(arg.inner, std::span(type.fields).subspan(arg.value, 1), dir);
      }
    }
  }

  void get_resource(Arg& arg) {
    arg.defines = arg.dir == Dir::in ? 0 : get();
    arg.uses = get();
    const uint64_t number = get();
    if (arg.uses == 0) {
      arg.value = number ^ default_value(*arg.type);
    } else {
      arg.divide = number >> 32;
      arg.add = number;
    }
  }

  void get_pointer(Arg& arg) {
    const uint64_t number = get();
    arg.value = number >> 2;
    arg.special = (number & 3) == kSpecialPointer;
    if (arg.kind() == Kind::vma) {
      arg.vma_size = get();
      return;
    }
    arg.dir = Dir::in;
    arg.type = (number & 3) == kSquashedPointer ? target_.any().pointer : arg.type;
    if (!arg.special) {
      get(arg.inner.emplace_back(), *arg.type->element, arg.type->element_dir);
    }
  }

  void get_buffer(Arg& arg) {
    const uint64_t size = get();
    const uint64_t kept = get();
    if (arg.dir == Dir::out) {
      arg.value = size;
    } else {
      arg.data.reserve(size);
      arg.data.assign(rest_.substr(0, kept)).resize(size);
    }
    rest_ = rest_.substr(kept);
  }

  const Target& target_;
  std::string_view rest_;
};

}  // namespace

std::string pack(const Program& program) { return Packer(program).run(); }

Program unpack(const Target& target, std::string_view packed) {
  return Unpacker(target, packed).run();
}

}  // namespace sluice::prog
