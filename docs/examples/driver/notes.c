// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// /dev/notes: a buffer for each open file. It has one bug, for docs/your-driver.md to find.
#include "notes.h"

#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

struct notes {
  struct mutex lock;
  char* text;
  size_t capacity;
  size_t used;
};

static long notes_resize(struct notes* notes, size_t capacity) {
  char* text;

  if (capacity == 0 || capacity > 256) {
    return -EINVAL;
  }
  text = kzalloc(capacity, GFP_KERNEL);
  if (!text) {
    return -ENOMEM;
  }
  kfree(notes->text);
  notes->text = text;
  notes->capacity = capacity;
  return 0;
}

static noinline long notes_write(struct notes* notes, const void __user* from) {
  struct notes_text request;
  size_t start;

  if (copy_from_user(&request, from, sizeof(request))) {
    return -EFAULT;
  }
  start = request.flags & NOTES_APPEND ? notes->used : 0;
  if (request.size > notes->capacity - start) {
    return -ENOSPC;
  }
  if (copy_from_user(notes->text + start, u64_to_user_ptr(request.data), request.size)) {
    return -EFAULT;
  }
  notes->used = start + request.size;
  for (size_t i = start; request.flags & NOTES_UPPER && i < notes->used; i++) {
    notes->text[i] = toupper(notes->text[i]);
  }
  return 0;
}

static long notes_ioctl(struct file* file, unsigned int command, unsigned long argument) {
  struct notes* notes = file->private_data;

  guard(mutex)(&notes->lock);
  switch (command) {
    case NOTES_RESIZE:
      return notes_resize(notes, argument);
    case NOTES_WRITE:
      return notes_write(notes, (const void __user*)argument);
    default:
      return -ENOTTY;
  }
}

static int notes_open(struct inode* inode, struct file* file) {
  struct notes* notes = kzalloc(sizeof(*notes), GFP_KERNEL);

  if (!notes) {
    return -ENOMEM;
  }
  mutex_init(&notes->lock);
  file->private_data = notes;
  return 0;
}

static int notes_release(struct inode* inode, struct file* file) {
  struct notes* notes = file->private_data;

  kfree(notes->text);
  kfree(notes);
  return 0;
}

static const struct file_operations notes_operations = {
    .owner = THIS_MODULE,
    .open = notes_open,
    .release = notes_release,
    .unlocked_ioctl = notes_ioctl,
};

static struct miscdevice notes_device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = "notes",
    .fops = &notes_operations,
};

module_misc_device(notes_device);
MODULE_DESCRIPTION("The example driver of Sluice's manual");
MODULE_LICENSE("GPL");
