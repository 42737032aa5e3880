// JSON that several manifests share, as string literals to join with their own.
#pragma once

// Items for an "enum": the names in kSandboxes and kFeatures (exec.hpp).
#define SLUICE_SANDBOX_NAMES R"("none", "setuid", "namespace")"
#define SLUICE_USUAL_SET_UP_NAMES R"("net_devices", "net_injection", "cgroups", "binfmt_misc")"
#define SLUICE_RARE_SET_UP_NAMES R"("leak_check", "swap")"
#define SLUICE_USUAL_FEATURE_NAMES \
  SLUICE_USUAL_SET_UP_NAMES R"(, "fault_injection", "remote_coverage")"
#define SLUICE_FEATURE_NAMES SLUICE_USUAL_FEATURE_NAMES ", " SLUICE_RARE_SET_UP_NAMES
// The features that C can be asked to set up.
#define SLUICE_SET_UP_NAMES SLUICE_USUAL_SET_UP_NAMES ", " SLUICE_RARE_SET_UP_NAMES

// For a "maximum", through BOOST_STRINGIZE.
#define SLUICE_MAX_PROCS 32
#define SLUICE_MAX_SLOWDOWN 1000

// The schema of an option whose value goes to prog::load_target().
#define SLUICE_DESCRIPTIONS_SCHEMA                                                  \
  R"({"type": "array", "default": ["bundled"], "help": "Folders of descriptions",)" \
  R"( "items": {"type": "string", "format": "existing-path", "words": ["bundled"]}})"
