/* What the host does for a component. Each component has a table of its own, which it passes back
 * as `host`. Once the run is ending, no task, callback or listener is run any more. */
#pragma once

#include "sluice/abi/flow.h"

enum { SLUICE_LOG_DEBUG, SLUICE_LOG_INFO, SLUICE_LOG_WARNING, SLUICE_LOG_ERROR };

/* The values are the exit codes. The gravest wins: bug, then usage, inconclusive, clean. */
enum { SLUICE_CLEAN = 0, SLUICE_BUG = 1, SLUICE_USAGE = 2, SLUICE_INCONCLUSIVE = 3 };

enum { SLUICE_READABLE, SLUICE_WRITABLE };

enum {
  SLUICE_COUNTER_GAUGE = 1,  /* It may fall. */
  SLUICE_COUNTER_STATUS = 2, /* Shown in the status line. */
  SLUICE_COUNTER_RATE = 4,   /* Shown there with its rate per second. */
  SLUICE_COUNTER_SUMMARY = 8 /* A key of the closing summary; equal names add up. */
};

typedef struct sluice_host sluice_host;
struct sluice_host {
  uint32_t size;
  const char* name;   /* The component's name in the pipeline. */
  const char* prefix; /* Where Sluice is installed: holds bin/, lib/sluice/ and share/sluice/. */

  /* Takes the payload's reference. The caller owns the request. */
  sluice_request* (*request)(const sluice_host* host, const char* kind, sluice_data payload);
  void (*on_finish)(const sluice_host* host, sluice_request* request, sluice_callback callback);

  /* Links open from `construct` on. Opening a deferred link constructs what it leads to, with
   * `input`; if that fails, the host ends the run and `open_link` returns false. */
  size_t (*link_count)(const sluice_host* host, const char* link);
  bool (*open_link)(const sluice_host* host, const char* link, size_t index, sluice_text input,
                    sluice_endpoints* out);

  /* Nanoseconds since the command started. Any thread. */
  int64_t (*now)(const sluice_host* host);
  /* Runs the task from the loop, soon. Any thread. */
  void (*post)(const sluice_host* host, sluice_task task);
  /* Runs the task once, at `when`. Returns an id for `cancel`, never 0. */
  uint64_t (*at)(const sluice_host* host, int64_t when, sluice_task task);
  /* Runs the task whenever the descriptor is ready, until `cancel`. */
  uint64_t (*watch)(const sluice_host* host, int fd, uint32_t readiness, sluice_task task);
  /* Harmless if the id has ended. May be called from the task itself. */
  void (*cancel)(const sluice_host* host, uint64_t id);

  /* Any thread. */
  void (*log)(const sluice_host* host, uint32_t level, sluice_text message);
  /* The command's own output, byte for byte. Under --json it goes to standard error. */
  void (*print)(const sluice_host* host, sluice_text text);
  /* What the component is busy with, for the status line. Empty clears it. */
  void (*progress)(const sluice_host* host, sluice_text text);
  /* A number that the component updates on the loop's thread. It lives as long as the host. */
  int64_t* (*counter)(const sluice_host* host, const char* name, uint32_t flags, const char* help);
  /* Writes JSON: every component with its type, links and counters. */
  void (*describe)(const sluice_host* host, sluice_sink out);

  /* Sets one key of the --json summary. Arrays from several components are united. */
  void (*summarise)(const sluice_host* host, const char* key, sluice_text json);
  /* Records a verdict. With usage and inconclusive, `reason` is the error shown. Any thread. */
  void (*judge)(const sluice_host* host, uint32_t verdict, sluice_text reason);
  /* Ends the run in good order, once the loop regains control. Any thread. */
  void (*stop)(const sluice_host* host);
};
