/* The features, and when each part of one runs. */
#include "internal.h"

struct feature {
  uint32_t bit;
  const char* (*for_machine)(void);
  const char* (*for_sandbox)(void); /* Inside it, but still with all privileges. */
  bool (*after_program)(void);
};

/* The TAP device is made first, so that it gets the first route to the network that all share. */
static const struct feature feature_table[] = {
    {SLUICE_FEATURE_NET_INJECTION, guest_check_tun, guest_add_tun, guest_drain_tun},
    {SLUICE_FEATURE_NET_DEVICES, guest_check_net_namespaces, guest_add_net_devices},
    {SLUICE_FEATURE_CGROUPS, guest_mount_cgroups, guest_join_cgroups},
    {SLUICE_FEATURE_BINFMT_MISC, guest_mount_binfmt_misc, guest_register_formats},
    {SLUICE_FEATURE_FAULT_INJECTION, guest_allow_faults},
    {SLUICE_FEATURE_SWAP, guest_start_swap},
    {SLUICE_FEATURE_LEAK_CHECK, guest_start_leak_check},
    {0},
};

static uint32_t machine_features;
static uint32_t sandbox_features;

const char* guest_set_up_features(uint32_t features) {
  for (const struct feature* row = feature_table; row->bit; row++) {
    if (features & row->bit & ~machine_features) {
      const char* reason = row->for_machine();
      if (reason) {
        return reason;
      }
      machine_features |= row->bit;
    }
  }
  return NULL;
}

const char* guest_enter_features(uint32_t features) {
  sandbox_features = features;
  const char* reason = NULL;
  for (const struct feature* row = feature_table; row->bit && !reason; row++) {
    if ((features & row->bit) && row->for_sandbox) {
      reason = row->for_sandbox();
    }
  }
  return reason;
}

bool guest_reset_features(void) {
  for (const struct feature* row = feature_table; row->bit; row++) {
    if ((sandbox_features & row->bit) && row->after_program && !row->after_program()) {
      return false;
    }
  }
  return true;
}
