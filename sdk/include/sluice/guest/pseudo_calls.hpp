// The host's view of the pseudo-calls. Header only.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/guest/pseudo_calls.h"

namespace sluice::guest {

// What a row does not hold depends on the variant: the path of syz_open_dev, the file system of
// syz_mount_image and the family of syz_init_net_socket are in its arguments.
struct PseudoCall {
  std::string_view name;
  size_t argument_count;
  std::string_view function;  // In the guest's C.
  uint32_t isolation;
  std::string_view system_calls;  // Separated by spaces.
  std::string_view file;          // Must open, unless empty.
  uint32_t features;
  bool root_only;  // Needs the sandbox `none`.
};

#define SLUICE_HOST_ROW(name, count, function, isolation, calls, file, features, root) \
  PseudoCall{#name, count, #function, SLUICE_ISOLATION_##isolation, calls, file, features, root},
inline constexpr std::array kPseudoCalls{SLUICE_PSEUDO_CALLS(SLUICE_HOST_ROW)};
#undef SLUICE_HOST_ROW

// `name` is without its $variant. Null if Sluice has no such call.
constexpr const PseudoCall* find_pseudo_call(std::string_view name, size_t argument_count) {
  for (const PseudoCall& call : kPseudoCalls) {
    if (call.name == name && call.argument_count == argument_count) {
      return &call;
    }
  }
  return nullptr;
}

// Why find_pseudo_call() gave null.
inline std::string why_missing(std::string_view name, size_t argument_count) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kUnwritten{{
      {"syz_usb_", "USB emulation"},
      {"syz_usbip_", "USB/IP emulation"},
      {"syz_emit_vhci", "Bluetooth emulation"},
      {"syz_80211_", "Wi-Fi emulation"},
      {"syz_kvm_", "KVM guest set-up"},
      {"syz_ublk_", "a ublk server"},
      {"syz_kfuzztest_", "KFuzzTest support"},
      {"syz_execute_func", "running generated machine code"},
  }};
  const std::string subject = "the pseudo-call " + std::string(name);
  for (const auto& [prefix, what] : kUnwritten) {
    if (name.starts_with(prefix)) {
      return subject + " needs " + std::string(what) + ", which is not written yet";
    }
  }
  return subject + " with " + std::to_string(argument_count) +
         " arguments is not written yet; docs/sandboxes.md lists those that are";
}

}  // namespace sluice::guest
