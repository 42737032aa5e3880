/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0 */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

struct notes_text {
  __u64 data;
  __u32 size;
  __u32 flags;
};

#define NOTES_APPEND 1
#define NOTES_UPPER 2

#define NOTES_RESIZE _IO('n', 1)
#define NOTES_WRITE _IOW('n', 2, struct notes_text)
