// JSON that several manifests share, as string literals to join with their own.
#pragma once

// Items for an "enum": the names in kSandboxes and kFeatures (exec.hpp).
#define SLUICE_SANDBOX_NAMES R"("none", "setuid", "namespace")"
#define SLUICE_USUAL_FEATURE_NAMES \
  R"("net_devices", "net_injection", "cgroups", "binfmt_misc", "fault_injection", "remote_coverage")"
#define SLUICE_FEATURE_NAMES SLUICE_USUAL_FEATURE_NAMES R"(, "leak_check", "swap")"

// The schema of an option whose value goes to prog::load_target().
#define SLUICE_DESCRIPTIONS_SCHEMA                                                  \
  R"({"type": "array", "default": ["bundled"], "help": "Folders of descriptions",)" \
  R"( "items": {"type": "string", "format": "existing-path", "words": ["bundled"]}})"
