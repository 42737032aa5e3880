// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// Bugs of concurrency and waiting.
#include <linux/delay.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#include "device.h"

// cipher: the key is absent while it is being replaced, and signing does not take the lock.
// Neither side can be preempted meanwhile, so it takes two CPUs.

#define ENGINE_MICROSECONDS 200

struct cipher {
  spinlock_t lock;
  u64* key;
  u64 storage;
};

static void cipher_open(void* state) {
  struct cipher* cipher = state;

  spin_lock_init(&cipher->lock);
  cipher->key = &cipher->storage;
}

static long cipher_rekey(struct cipher* cipher, u64 key) {
  guard(spinlock)(&cipher->lock);
  WRITE_ONCE(cipher->key, NULL);
  udelay(ENGINE_MICROSECONDS);
  cipher->storage = key;
  WRITE_ONCE(cipher->key, &cipher->storage);
  return 0;
}

static noinline long cipher_sign(struct cipher* cipher, u64 message) {
  u64 signature;

  udelay(ENGINE_MICROSECONDS);
  if (FIXED) {
    spin_lock(&cipher->lock);
  }
  signature = message ^ *READ_ONCE(cipher->key);
  if (FIXED) {
    spin_unlock(&cipher->lock);
  }
  return signature & INT_MAX;
}

static long cipher_ioctl(void* state, unsigned int command, unsigned long argument) {
  switch (command) {
    case PLANTED_CIPHER_REKEY:
      return cipher_rekey(state, argument);
    case PLANTED_CIPHER_SIGN:
      return cipher_sign(state, argument);
  }
  return -ENOTTY;
}

struct planted_device cipher_device = {
    .name = "planted_cipher",
    .state_size = sizeof(struct cipher),
    .own_locking = true,
    .open = cipher_open,
    .ioctl = cipher_ioctl,
};

// mailbox: a receiver that is woken by a cancellation takes it for a message.

struct mailbox {
  wait_queue_head_t readers;  // Its lock covers the rest.
  unsigned int messages;
  unsigned int cancellations;
};

static void mailbox_open(void* state) { init_waitqueue_head(&((struct mailbox*)state)->readers); }

static noinline long mailbox_receive(struct mailbox* mailbox) {
  const unsigned int cancellations = mailbox->cancellations;
  const int error = wait_event_interruptible_locked(
      mailbox->readers, mailbox->messages > 0 || mailbox->cancellations != cancellations);

  if (error) {
    return error;
  }
  if (FIXED && mailbox->messages == 0) {
    return -ECANCELED;
  }
  BUG_ON(mailbox->messages == 0);
  mailbox->messages--;
  return 0;
}

static long mailbox_ioctl(void* state, unsigned int command, unsigned long argument) {
  struct mailbox* mailbox = state;

  guard(spinlock)(&mailbox->readers.lock);
  switch (command) {
    case PLANTED_MAILBOX_RECEIVE:
      return mailbox_receive(mailbox);
    case PLANTED_MAILBOX_POST:
      mailbox->messages++;
      break;
    case PLANTED_MAILBOX_CANCEL:
      mailbox->cancellations++;
      break;
    default:
      return -ENOTTY;
  }
  wake_up_all_locked(&mailbox->readers);
  return 0;
}

struct planted_device mailbox_device = {
    .name = "planted_mailbox",
    .state_size = sizeof(struct mailbox),
    .own_locking = true,
    .open = mailbox_open,
    .ioctl = mailbox_ioctl,
};

// disk: resuming drops the requests that were held back, so that syncing waits for ever.

struct disk {
  wait_queue_head_t idle;  // Its lock covers the rest.
  bool suspended;
  unsigned int held;
  unsigned int in_flight;
};

static void disk_open(void* state) { init_waitqueue_head(&((struct disk*)state)->idle); }

static noinline long disk_sync(struct disk* disk) {
  wait_event(disk->idle, READ_ONCE(disk->suspended) || READ_ONCE(disk->in_flight) == 0);
  return READ_ONCE(disk->suspended) ? -EAGAIN : 0;
}

static long disk_control(struct disk* disk, unsigned int command) {
  guard(spinlock)(&disk->idle.lock);
  switch (command) {
    case PLANTED_DISK_SUSPEND:
      disk->suspended = true;
      wake_up_all_locked(&disk->idle);
      return 0;
    case PLANTED_DISK_SUBMIT:
      if (!disk->suspended) {
        return 0;
      }
      disk->held++;
      disk->in_flight++;
      return -EINPROGRESS;
    case PLANTED_DISK_RESUME:
      if (!disk->suspended) {
        return -EALREADY;
      }
      for (; disk->held > 0; disk->held--) {
        disk->in_flight -= FIXED;
        wake_up_locked(&disk->idle);
      }
      disk->suspended = false;
      return 0;
  }
  return -ENOTTY;
}

// A livelock that no watchdog sees. It is for tests alone: KCOV does not show strcmp's operands.
static noinline long disk_spin(const char __user* password) {
  char given[16] = "";

  if (strncpy_from_user(given, password, sizeof(given) - 1) < 0) {
    return -EFAULT;
  }
  while (strcmp(given, "round and round") == 0) {
    cond_resched();
  }
  return -ENOTTY;
}

static long disk_ioctl(void* state, unsigned int command, unsigned long argument) {
  if (command == PLANTED_DISK_SPIN) {
    return disk_spin((const char __user*)argument);
  }
  return command == PLANTED_DISK_SYNC ? disk_sync(state) : disk_control(state, command);
}

struct planted_device disk_device = {
    .name = "planted_disk",
    .state_size = sizeof(struct disk),
    .own_locking = true,
    .open = disk_open,
    .ioctl = disk_ioctl,
};
