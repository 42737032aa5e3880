/* A FUSE server for one request, with answers that the program supplies. */
#include <errno.h>
#include <linux/fuse.h>
#include <unistd.h>

#include "internal.h"

enum { FUSE_OPCODE_STATX = 52 };

/* The requests that each pointer of the descriptions' syz_fuse_req_out answers, in its order. */
static const uint8_t fuse_answers[][5] = {
    {FUSE_INIT},
    {FUSE_LSEEK},
    {FUSE_BMAP},
    {FUSE_POLL},
    {FUSE_GETXATTR, FUSE_LISTXATTR},
    {FUSE_GETLK},
    {FUSE_STATFS},
    {FUSE_WRITE, FUSE_COPY_FILE_RANGE},
    {FUSE_READ},
    {FUSE_OPEN, FUSE_OPENDIR},
    {FUSE_GETATTR, FUSE_SETATTR},
    {FUSE_LOOKUP, FUSE_MKDIR, FUSE_MKNOD, FUSE_LINK, FUSE_SYMLINK},
    {FUSE_READDIR},
    {FUSE_READDIRPLUS},
    {FUSE_CREATE},
    {FUSE_IOCTL},
    {FUSE_OPCODE_STATX},
};

/* -1 for a request whose answer is only a status. */
static int fuse_answer_index(uint32_t opcode) {
  for (size_t i = 0; i < COUNT_OF(fuse_answers); i++) {
    for (size_t j = 0; j < COUNT_OF(fuse_answers[i]) && fuse_answers[i][j]; j++) {
      if (fuse_answers[i][j] == opcode) {
        return (int)i;
      }
    }
  }
  return -1;
}

/* (/dev/fuse, buffer, its size, answers). A bare status is that of the first answer. */
long syz_fuse_handle_req(const uint64_t* arguments) {
  const int fd = (int)arguments[0];
  const struct fuse_in_header* request = (const struct fuse_in_header*)arguments[1];
  struct fuse_out_header* const* answers = (struct fuse_out_header* const*)arguments[3];
  if (!answers || read(fd, (void*)arguments[1], arguments[2]) < (ssize_t)sizeof(*request)) {
    return -1;
  }
  if (request->opcode == FUSE_FORGET || request->opcode == FUSE_BATCH_FORGET) {
    return 0;
  }
  const int index = fuse_answer_index(request->opcode);
  struct fuse_out_header* answer = answers[index < 0 ? 0 : index];
  if (!answer) {
    errno = EINVAL;
    return -1;
  }
  struct fuse_out_header status = {sizeof(status), answer->error};
  if (index < 0) {
    answer = &status;
  }
  answer->unique = request->unique;
  return write(fd, answer, answer->len) < 0 ? -1 : 0;
}
