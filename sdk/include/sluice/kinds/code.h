/* The encoded program: the body of exec.program/1.
 *
 * It names system calls by number and pseudo-calls by name, so a guest needs no descriptions.
 * A sluice_code_header is followed by operations. Each is a multiple of 8 bytes long, little-
 * endian. The operations before a CALL prepare its memory; the READs after it belong to it. */
#pragma once

#include <stdint.h>

/* Programs address this area, which is zero when they start. */
#define SLUICE_DATA_ADDRESS 0x20000000ULL
#define SLUICE_DATA_SIZE (16ULL << 20)

enum {
  SLUICE_MAX_CALLS = 64,
  SLUICE_MAX_ARGUMENTS = 9,
  SLUICE_MAX_SLOTS = 1024,
  SLUICE_MAX_CODE_SIZE = 4 << 20,
  SLUICE_NO_SLOT = 0xffff
};

typedef struct sluice_code_header {
  uint32_t calls;
  uint32_t slots; /* Results that later operations use. */
} sluice_code_header;

enum {
  SLUICE_VALUE_CONSTANT, /* value */
  SLUICE_VALUE_SLOT,     /* slot / divide + add (divide 0 is skipped), or value if never set */
  SLUICE_VALUE_PROCESS   /* value + add * the worker's number */
};

/* The three text formats are 20, 18 and 23 bytes: %020llu, 0x%016llx and %023llo. */
enum {
  SLUICE_FORMAT_NATIVE,
  SLUICE_FORMAT_BIG_ENDIAN,
  SLUICE_FORMAT_DECIMAL,
  SLUICE_FORMAT_HEX,
  SLUICE_FORMAT_OCTAL
};

typedef struct sluice_code_value {
  uint8_t kind;
  uint8_t format;
  uint8_t size; /* In bytes; of the whole unit, for a bitfield. */
  uint8_t bit_offset;
  uint8_t bit_length; /* 0: not a bitfield. */
  uint8_t unused;
  uint16_t slot;
  uint64_t value;
  uint64_t divide;
  uint64_t add;
} sluice_code_value;

enum { SLUICE_OP_BYTES, SLUICE_OP_VALUE, SLUICE_OP_CHECKSUM, SLUICE_OP_CALL, SLUICE_OP_READ };

typedef struct sluice_op {
  uint32_t code;
  uint32_t size; /* Of the whole operation, with what follows its struct. */
} sluice_op;

/* Copies the `length` bytes that follow. Neighbouring constants are merged into one of these. */
typedef struct sluice_op_bytes {
  sluice_op op;
  uint64_t address;
  uint64_t length;
} sluice_op_bytes;

typedef struct sluice_op_value {
  sluice_op op;
  uint64_t address;
  sluice_code_value value;
} sluice_op_value;

/* `size` bytes at the address `value`; or, if `constant`, the low `size` bytes of `value`. */
typedef struct sluice_checksum_chunk {
  uint64_t value;
  uint32_t size;
  uint32_t constant;
} sluice_checksum_chunk;

/* Stores the Internet checksum (RFC 1071) of the `count` chunks that follow. */
typedef struct sluice_op_checksum {
  sluice_op op;
  uint64_t address;
  uint64_t count;
} sluice_op_checksum;

/* Followed by `argument_count` values, and then by a pseudo-call's name with a NUL. */
typedef struct sluice_op_call {
  sluice_op op;
  int32_t number; /* -1: a pseudo-call. */
  uint16_t slot;  /* Takes the return value of a call that succeeds. */
  uint8_t argument_count;
  uint8_t async;
  uint32_t fail_nth;
  uint32_t rerun;
  uint32_t extra_call_ms; /* The attributes timeout and prog_timeout. */
  uint32_t extra_program_ms;
} sluice_op_call;

/* Fills a slot from memory, if the call before it succeeded. */
typedef struct sluice_op_read {
  sluice_op op;
  uint64_t address;
  uint32_t length;
  uint32_t slot;
} sluice_op_read;
