// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// Bugs behind a value, and behind an order of calls.
#include <linux/ctype.h>
#include <linux/uaccess.h>

#include "device.h"

// firmware: images of an old format, which no header mentions, have shorter names.

#define LEGACY_MAGIC 0x9e3c51a7d04b86f2ULL
#define LEGACY_NAME_SIZE 16

struct firmware {
  u8* name;
  u32 version;
};

static noinline long firmware_load_legacy(struct firmware* firmware, struct planted_image* image) {
  if (FIXED && image->name_length > LEGACY_NAME_SIZE) {
    return -ENAMETOOLONG;
  }
  firmware->name = kzalloc(LEGACY_NAME_SIZE, GFP_KERNEL);
  if (!firmware->name) {
    return -ENOMEM;
  }
  for (u32 i = 0; i < image->name_length; i++) {
    firmware->name[i] = tolower(image->name[i]);
  }
  return 0;
}

static long firmware_load(struct firmware* firmware, const void __user* argument) {
  struct planted_image image;

  if (copy_from_user(&image, argument, sizeof(image))) {
    return -EFAULT;
  }
  if (image.name_length > sizeof(image.name)) {
    return -ENAMETOOLONG;
  }
  kfree(firmware->name);
  firmware->name = NULL;
  firmware->version = image.version & INT_MAX;
  if (image.magic == LEGACY_MAGIC) {
    return firmware_load_legacy(firmware, &image);
  }
  if (image.magic != PLANTED_IMAGE_MAGIC) {
    return -ENOEXEC;
  }
  firmware->name = kmemdup(image.name, image.name_length, GFP_KERNEL);
  return firmware->name ? 0 : -ENOMEM;
}

static long firmware_ioctl(void* state, unsigned int command, unsigned long argument) {
  struct firmware* firmware = state;

  switch (command) {
    case PLANTED_FIRMWARE_LOAD:
      return firmware_load(firmware, (const void __user*)argument);
    case PLANTED_FIRMWARE_VERSION:
      if (!firmware->name) {
        return FIXED ? -ENODATA : -EINVAL;  // Not a bug: the difference that `compare` finds.
      }
      return firmware->version;
  }
  return -ENOTTY;
}

static void firmware_release(void* state) { kfree(((struct firmware*)state)->name); }

struct planted_device firmware_device = {
    .name = "planted_firmware",
    .state_size = sizeof(struct firmware),
    .ioctl = firmware_ioctl,
    .release = firmware_release,
};

// stream: flushing while paused forgets the period, which resuming divides by.

enum stream_phase { UNCONFIGURED, CONFIGURED, PREPARED, RUNNING, PAUSED };

struct stream {
  enum stream_phase phase;
  u32 channels;
  u32 period;
  u32 position;
};

static long stream_configure(struct stream* stream, unsigned long channels) {
  if (stream->phase > CONFIGURED) {
    return -EBUSY;
  }
  if (channels < 1 || channels > 8) {
    return -EINVAL;
  }
  stream->channels = channels;
  stream->phase = CONFIGURED;
  return 0;
}

static long stream_prepare(struct stream* stream) {
  if (stream->phase != CONFIGURED) {
    return -EBADFD;
  }
  stream->period = 256 * stream->channels;
  stream->phase = PREPARED;
  return 0;
}

static long stream_start(struct stream* stream) {
  if (stream->phase != PREPARED) {
    return -EBADFD;
  }
  stream->position = 0;
  stream->phase = RUNNING;
  return 0;
}

static long stream_pause(struct stream* stream) {
  if (stream->phase != RUNNING) {
    return -EBADFD;
  }
  stream->position += 1000;
  stream->phase = PAUSED;
  return 0;
}

static long stream_flush(struct stream* stream) {
  if (stream->phase != PAUSED) {
    return -EBADFD;
  }
  stream->period = 0;
  if (FIXED) {
    stream->phase = CONFIGURED;
  }
  return 0;
}

static noinline long stream_resume(struct stream* stream) {
  if (stream->phase != PAUSED) {
    return -EBADFD;
  }
  stream->position -= stream->position % stream->period;
  stream->phase = RUNNING;
  return 0;
}

static long stream_ioctl(void* state, unsigned int command, unsigned long argument) {
  switch (command) {
    case PLANTED_STREAM_CONFIGURE:
      return stream_configure(state, argument);
    case PLANTED_STREAM_PREPARE:
      return stream_prepare(state);
    case PLANTED_STREAM_START:
      return stream_start(state);
    case PLANTED_STREAM_PAUSE:
      return stream_pause(state);
    case PLANTED_STREAM_FLUSH:
      return stream_flush(state);
    case PLANTED_STREAM_RESUME:
      return stream_resume(state);
  }
  return -ENOTTY;
}

struct planted_device stream_device = {
    .name = "planted_stream",
    .state_size = sizeof(struct stream),
    .ioctl = stream_ioctl,
};
