/* Values that cross a plugin's boundary.
 *
 * Rules for the whole ABI: a struct that begins with `size` may grow at its end, so check `size`
 * before reading a field that is newer than the first version. No exception crosses. Every
 * function is called on the loop's thread unless it says otherwise, and must not block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed bytes, not terminated. Valid during the call, or as long as the struct they are in. */
typedef struct sluice_text {
  const char* data;
  size_t size;
} sluice_text;

/* Receives text, perhaps in several pieces. */
typedef struct sluice_sink {
  void* self;
  void (*write)(void* self, sluice_text text);
} sluice_sink;

/* One reference to shared memory. Whoever holds it calls `release` once; a copy needs `retain`.
 * Both may be null, for memory that lives for ever. */
typedef struct sluice_data {
  void* data;
  size_t size;
  void* owner;
  void (*retain)(void* owner);
  void (*release)(void* owner);
} sluice_data;

/* Work for the loop. `release`, if not null, is called once, whether or not `run` ever was. */
typedef struct sluice_task {
  void* self;
  void (*run)(void* self);
  void (*release)(void* self);
} sluice_task;
