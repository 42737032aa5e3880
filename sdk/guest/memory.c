/* A program's memory, which the program itself may have unmapped or protected. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

__thread jmp_buf* guest_fault_exit;

const char* guest_map_data(void) {
  const int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
  char* const data = (char*)SLUICE_DATA_ADDRESS;
  const size_t page = 4096;
  /* Linux 6.12 starts a static program's heap, which holds its thread's storage, anywhere in the
   * first GiB. Running it again draws another place. */
  const char* const heap_end = sbrk(0);
  if (heap_end > data - page && heap_end < data + SLUICE_DATA_SIZE + (1 << 20)) {
    execl("/proc/self/exe", "repro", NULL);
    return guest_reason("the heap lies in the data area; run the program again");
  }
  if (mmap(data - page, SLUICE_DATA_SIZE + 2 * page, PROT_NONE, flags, -1, 0) == MAP_FAILED ||
      mprotect(data, SLUICE_DATA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    return guest_reason("cannot map the data area: %m");
  }
  return NULL;
}

static void on_memory_fault(int number) {
  if (guest_fault_exit) {
    _longjmp(*guest_fault_exit, 1);
  }
  _exit(number);
}

void guest_catch_faults(void) {
  /* With SA_NODEFER, jumping out of the handler leaves no signal blocked. */
  const struct sigaction action = {.sa_handler = on_memory_fault, .sa_flags = SA_NODEFER};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
}

void guest_copy(uint64_t address, const void* bytes, size_t length) {
  GUEST_GUARDED(memcpy((void*)address, bytes, length));
}

/* Stores the low `size` bytes, at most 8, of a value. */
void guest_put(uint64_t address, uint64_t value, unsigned size) {
  guest_copy(address, &value, size < sizeof(value) ? size : sizeof(value));
}

bool guest_load(uint64_t address, unsigned size, uint64_t* value) {
  uint64_t loaded = 0;
  const size_t length = size < sizeof(loaded) ? size : sizeof(loaded);
  const bool readable = GUEST_GUARDED(memcpy(&loaded, (void*)address, length));
  if (readable) {
    *value = loaded;
  }
  return readable;
}

uint64_t guest_argument(uint64_t value, unsigned size, unsigned format) {
  const bool swap = format == SLUICE_FORMAT_BIG_ENDIAN && size >= 1 && size <= 8;
  return swap ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static void store_text(uint64_t address, unsigned long long value, unsigned format) {
  char text[24];
  const int length = format == SLUICE_FORMAT_DECIMAL ? sprintf(text, "%020llu", value)
                     : format == SLUICE_FORMAT_HEX   ? sprintf(text, "0x%016llx", value)
                                                     : sprintf(text, "%023llo", value);
  guest_copy(address, text, length);
}

/* A bitfield's offset counts from the low end of its unit, read in the unit's byte order. */
void guest_store(uint64_t address, uint64_t value, unsigned size, unsigned format,
                 unsigned bit_offset, unsigned bit_length) {
  if (format > SLUICE_FORMAT_BIG_ENDIAN) {
    store_text(address, value, format);
    return;
  }
  uint64_t unit = 0;
  if (bit_length > 0 && bit_length < 64 && guest_load(address, size, &unit)) {
    const uint64_t mask = ((1ULL << bit_length) - 1) << bit_offset;
    value = (guest_argument(unit, size, format) & ~mask) | ((value << bit_offset) & mask);
  }
  guest_put(address, guest_argument(value, size, format), size);
}

/* Sums 16-bit words as they lie in memory, which RFC 1071 shows to be right in either byte order.
 */
__attribute__((noinline)) static uint16_t internet_checksum(const sluice_checksum_chunk* chunks,
                                                            size_t count) {
  uint64_t sum = 0;
  for (const sluice_checksum_chunk* chunk = chunks; chunk < chunks + count; chunk++) {
    const uint8_t* bytes = chunk->constant ? (const uint8_t*)&chunk->value : (uint8_t*)chunk->value;
    for (size_t i = 0; i < chunk->size; i++) {
      sum += (uint64_t)bytes[i] << (i % 2 * 8);
    }
  }
  while (sum > 0xffff) {
    sum = (sum & 0xffff) + (sum >> 16);
  }
  return (uint16_t)~sum;
}

void guest_store_checksum(uint64_t address, const sluice_checksum_chunk* chunks, size_t count) {
  GUEST_GUARDED({
    const uint16_t sum = internet_checksum(chunks, count);
    memcpy((void*)address, &sum, sizeof(sum));
  });
}
