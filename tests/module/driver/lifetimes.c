// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// Bugs in who frees what, and when.
#include <linux/kref.h>
#include <linux/timer.h>

#include "device.h"

// channel: each end keeps a pointer to the other's inbox, which resizing replaces.

#define INBOX_MIN 64
#define INBOX_MAX 1024

struct channel {
  struct channel* peer;
  u8* inbox;
  u8* window;  // The peer's inbox.
  unsigned int sent;
};

static long channel_resize(struct channel* channel, unsigned long size) {
  u8* inbox;

  if (size > INBOX_MAX) {
    return -EINVAL;
  }
  inbox = kzalloc(max(size, INBOX_MIN), GFP_KERNEL);
  if (!inbox) {
    return -ENOMEM;
  }
  kfree(channel->inbox);
  channel->inbox = inbox;
  if (channel->peer) {
    channel->peer->sent = 0;
    if (FIXED) {
      channel->peer->window = inbox;
    }
  }
  return 0;
}

static long channel_connect(struct channel* channel, unsigned long fd) {
  struct channel* peer = planted_state_of(&channel_device, fd);

  if (!peer || peer == channel) {
    return -EBADF;
  }
  if (channel->peer || peer->peer) {
    return -EISCONN;
  }
  if (channel_resize(channel, INBOX_MIN) || channel_resize(peer, INBOX_MIN)) {
    return -ENOMEM;
  }
  channel->peer = peer;
  channel->window = peer->inbox;
  peer->peer = channel;
  peer->window = channel->inbox;
  return 0;
}

static noinline long channel_send(struct channel* channel, u8 byte) {
  if (!channel->peer) {
    return -ENOTCONN;
  }
  channel->window[channel->sent++ % INBOX_MIN] = byte;
  return 0;
}

static long channel_ioctl(void* state, unsigned int command, unsigned long argument) {
  switch (command) {
    case PLANTED_CHANNEL_CONNECT:
      return channel_connect(state, argument);
    case PLANTED_CHANNEL_RESIZE:
      return channel_resize(state, argument);
    case PLANTED_CHANNEL_SEND:
      return channel_send(state, argument);
  }
  return -ENOTTY;
}

static void channel_release(void* state) {
  struct channel* channel = state;

  if (channel->peer) {
    channel->peer->peer = NULL;
  }
  kfree(channel->inbox);
}

struct planted_device channel_device = {
    .name = "planted_channel",
    .state_size = sizeof(struct channel),
    .ioctl = channel_ioctl,
    .release = channel_release,
};

// table: when the second allocation fails, the first is freed twice.

struct table {
  u32* keys;
  u64* values;
};

static void table_release(void* state) {
  struct table* table = state;

  kfree(table->keys);
  kfree(table->values);
}

static noinline long table_reserve(struct table* table, unsigned long rows) {
  u32* keys;
  u64* values;

  if (rows < 1 || rows > 128) {
    return -EINVAL;
  }
  keys = kcalloc(rows, sizeof(*keys), GFP_KERNEL);
  if (!keys) {
    return -ENOMEM;
  }
  values = kcalloc(rows, sizeof(*values), GFP_KERNEL);
  if (!values) {
    if (!FIXED) {
      kfree(keys);
    }
    goto free_keys;
  }
  table_release(table);
  *table = (struct table){keys, values};
  return 0;

free_keys:
  kfree(keys);
  return -ENOMEM;
}

static long table_ioctl(void* state, unsigned int command, unsigned long argument) {
  return command == PLANTED_TABLE_RESERVE ? table_reserve(state, argument) : -ENOTTY;
}

struct planted_device table_device = {
    .name = "planted_table",
    .state_size = sizeof(struct table),
    .ioctl = table_ioctl,
    .release = table_release,
};

// watch: removing a muted watch leaves it charged, which closing notices.

#define WATCH_SLOTS 4

enum watch_slot { UNUSED, ACTIVE, MUTED };

struct watch {
  enum watch_slot slots[WATCH_SLOTS];
  int charged;
};

static long watch_remove(struct watch* watch, enum watch_slot* slot) {
  if (*slot == UNUSED) {
    return -ENOENT;
  }
  if (FIXED || *slot == ACTIVE) {
    watch->charged--;
  }
  *slot = UNUSED;
  return 0;
}

static long watch_ioctl(void* state, unsigned int command, unsigned long argument) {
  struct watch* watch = state;
  enum watch_slot* slot;

  if (argument >= WATCH_SLOTS) {
    return -EINVAL;
  }
  slot = &watch->slots[argument];
  switch (command) {
    case PLANTED_WATCH_ADD:
      if (*slot != UNUSED) {
        return -EEXIST;
      }
      *slot = ACTIVE;
      watch->charged++;
      return 0;
    case PLANTED_WATCH_MUTE:
      if (*slot != ACTIVE) {
        return -ENOENT;
      }
      *slot = MUTED;
      return 0;
    case PLANTED_WATCH_REMOVE:
      return watch_remove(watch, slot);
  }
  return -ENOTTY;
}

static noinline void watch_release(void* state) {
  struct watch* watch = state;

  for (int i = 0; i < WATCH_SLOTS; i++) {
    watch->charged -= watch->slots[i] != UNUSED;
  }
  WARN_ON(watch->charged != 0);
}

struct planted_device watch_device = {
    .name = "planted_watch",
    .state_size = sizeof(struct watch),
    .ioctl = watch_ioctl,
    .release = watch_release,
};

// alarm: relabelling frees the label that a pending alarm will read, half a second later.

struct label {
  struct kref references;
  unsigned long value;
};

struct pending_alarm {
  struct timer_list timer;
  struct label* label;
};

struct alarm_state {
  struct label* label;
};

static unsigned long last_alarm;

static void label_free(struct kref* references) {
  kfree(container_of(references, struct label, references));
}

static noinline void alarm_expire(struct timer_list* timer) {
  struct pending_alarm* alarm = container_of(timer, struct pending_alarm, timer);

  WRITE_ONCE(last_alarm, alarm->label->value);
  kref_put(&alarm->label->references, label_free);
  kfree(alarm);
}

static long alarm_arm(struct alarm_state* state) {
  struct pending_alarm* alarm;

  if (!state->label) {
    return -ENOENT;
  }
  alarm = kmalloc(sizeof(*alarm), GFP_KERNEL);
  if (!alarm) {
    return -ENOMEM;
  }
  alarm->label = state->label;
  kref_get(&alarm->label->references);
  timer_setup(&alarm->timer, alarm_expire, 0);
  mod_timer(&alarm->timer, jiffies + HZ / 2);
  return 0;
}

static long alarm_label(struct alarm_state* state, unsigned long value) {
  struct label* label = kmalloc(sizeof(*label), GFP_KERNEL);

  if (!label) {
    return -ENOMEM;
  }
  kref_init(&label->references);
  label->value = value;
  if (FIXED && state->label) {
    kref_put(&state->label->references, label_free);
  } else {
    kfree(state->label);
  }
  state->label = label;
  return 0;
}

static long alarm_ioctl(void* state, unsigned int command, unsigned long argument) {
  switch (command) {
    case PLANTED_ALARM_LABEL:
      return alarm_label(state, argument);
    case PLANTED_ALARM_ARM:
      return alarm_arm(state);
  }
  return -ENOTTY;
}

static void alarm_release(void* state) {
  struct label* label = ((struct alarm_state*)state)->label;

  if (label) {
    kref_put(&label->references, label_free);
  }
}

struct planted_device alarm_device = {
    .name = "planted_alarm",
    .state_size = sizeof(struct alarm_state),
    .ioctl = alarm_ioctl,
    .release = alarm_release,
};
