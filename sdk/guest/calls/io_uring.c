/* Pseudo-calls that play the user's side of an io_uring.
 *
 * Those named _at take the ring's parameters, as newer descriptions pass them. The older forms use
 * the parameters of the last ring, whose offsets hold for all rings with entries of normal size. */
#include <errno.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

enum { RING_WIDE_SQES = 1 << 10, RING_WIDE_CQES = 1 << 11, RING_NO_SQ_ARRAY = 1 << 16 };

static struct io_uring_params last_ring;

static size_t sqe_size(const struct io_uring_params* ring) {
  return ring->flags & RING_WIDE_SQES ? 128 : 64;
}

static size_t cqe_size(const struct io_uring_params* ring) {
  return ring->flags & RING_WIDE_CQES ? 32 : 16;
}

static uint32_t* ring_word(uint64_t rings, uint32_t offset) { return (uint32_t*)(rings + offset); }

static void unmap_ring(void* address, size_t size) { munmap(address, size); }

static uint64_t map_ring(int fd, size_t size, off_t part) {
  void* address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, part);
  if (address != MAP_FAILED) {
    guest_on_reset(unmap_ring, address, size);
  }
  return (uint64_t)address;
}

static long set_up_ring(uint32_t entries, uint64_t parameters, uint64_t rings_out,
                        uint64_t sqes_out) {
  const int fd = (int)syscall(SYS_io_uring_setup, entries, parameters);
  if (fd < 0) {
    return -1;
  }
  const struct io_uring_params ring = *(const struct io_uring_params*)parameters;
  last_ring = ring;
  const size_t array_size = ring.flags & RING_NO_SQ_ARRAY ? 0 : ring.sq_entries;
  const size_t sq_end = array_size ? ring.sq_off.array + array_size * sizeof(uint32_t) : 0;
  const size_t cq_end = ring.cq_off.cqes + ring.cq_entries * cqe_size(&ring);
  const uint64_t rings = map_ring(fd, sq_end > cq_end ? sq_end : cq_end, IORING_OFF_SQ_RING);
  const uint64_t sqes = map_ring(fd, ring.sq_entries * sqe_size(&ring), IORING_OFF_SQES);
  /* Slot N of the queue is entry N, once and for all. */
  for (uint32_t i = 0; i < array_size && rings != (uint64_t)MAP_FAILED; i++) {
    ring_word(rings, ring.sq_off.array)[i] = i;
  }
  guest_copy(rings_out, &rings, sizeof(rings));
  guest_copy(sqes_out, &sqes, sizeof(sqes));
  return fd;
}

/* (entries, parameters, out rings, out entries) */
long syz_io_uring_setup(const uint64_t* arguments) {
  ((struct io_uring_params*)arguments[1])->flags &= ~(RING_WIDE_SQES | RING_WIDE_CQES);
  return set_up_ring(arguments[0], arguments[1], arguments[2], arguments[3]);
}

/* (entries, parameters, out parameters, out rings, out entries) */
long syz_io_uring_setup_at(const uint64_t* arguments) {
  guest_copy(arguments[2], &arguments[1], sizeof(uint64_t));
  return set_up_ring(arguments[0], arguments[1], arguments[3], arguments[4]);
}

/* (parameters, rings, entries, entry): queues the entry, for io_uring_enter() to find. */
long syz_io_uring_submit_at(const uint64_t* arguments) {
  const struct io_uring_params* ring = (const struct io_uring_params*)arguments[0];
  uint32_t* tail = ring_word(arguments[1], ring->sq_off.tail);
  const uint32_t slot = *tail & *ring_word(arguments[1], ring->sq_off.ring_mask);
  memcpy((char*)arguments[2] + slot * sqe_size(ring), (const void*)arguments[3], sqe_size(ring));
  __atomic_store_n(tail, *tail + 1, __ATOMIC_RELEASE);
  return 0;
}

/* (rings, entries, entry) */
long syz_io_uring_submit(const uint64_t* arguments) {
  const uint64_t all[] = {(uint64_t)&last_ring, arguments[0], arguments[1], arguments[2]};
  return syz_io_uring_submit_at(all);
}

/* (parameters, rings): takes the next completion. Descriptions mark the operations whose result
 * is a descriptor with two values of user_data; any other gives -1. */
long syz_io_uring_complete_at(const uint64_t* arguments) {
  const struct io_uring_params* ring = (const struct io_uring_params*)arguments[0];
  uint32_t* head = ring_word(arguments[1], ring->cq_off.head);
  const uint32_t slot = *head & *ring_word(arguments[1], ring->cq_off.ring_mask);
  struct io_uring_cqe done;
  memcpy(&done, (char*)arguments[1] + ring->cq_off.cqes + slot * cqe_size(ring), sizeof(done));
  __atomic_store_n(head, *head + 1, __ATOMIC_RELEASE);
  if (done.res < 0) {
    errno = -done.res;
    return -1;
  }
  return done.user_data == 0x12345 || done.user_data == 0x23456 ? done.res : -1;
}

/* (rings) */
long syz_io_uring_complete(const uint64_t* arguments) {
  const uint64_t all[] = {(uint64_t)&last_ring, arguments[0]};
  return syz_io_uring_complete_at(all);
}

/* (parameters, rings, field, value): sets the word whose offset is in that field of parameters. */
long syz_io_uring_modify_offsets(const uint64_t* arguments) {
  *ring_word(arguments[1], *ring_word(arguments[0], arguments[2])) = arguments[3];
  return 0;
}

/* (target, offset, source, offset, length) */
long syz_memcpy_off(const uint64_t* arguments) {
  char* target = (char*)arguments[0] + (uint32_t)arguments[1];
  return (long)memmove(target, (char*)arguments[2] + (uint32_t)arguments[3], arguments[4]);
}
