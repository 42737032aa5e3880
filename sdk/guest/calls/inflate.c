/* Unpacks zlib data (RFC 1950 and 1951) into a sparse file. Disk images are mostly zeros, and a
 * page that is never written costs the kernel nothing. */
#include <string.h>
#include <unistd.h>

#include "internal.h"

enum { INFLATE_PAGE = 4096, INFLATE_WINDOW = 32768, INFLATE_LIMIT = 132 << 20 };

struct inflater {
  const uint8_t* input;
  size_t input_bits;
  size_t next_bit;
  bool failed;
  int fd;
  size_t produced;
  size_t zeros; /* How many of the last bytes are zero. */
  uint8_t window[INFLATE_WINDOW];
};

/* A canonical Huffman code: its symbols by length and then by value, and how many have each length.
 */
struct huffman_code {
  uint16_t of_length[16];
  uint16_t symbols[320];
};

static unsigned take_bits(struct inflater* z, unsigned count) {
  unsigned value = 0;
  z->failed |= z->next_bit + count > z->input_bits;
  for (unsigned i = 0; i < count && !z->failed; i++, z->next_bit++) {
    value |= (z->input[z->next_bit / 8] >> z->next_bit % 8 & 1U) << i;
  }
  return value;
}

static void write_last_bytes(struct inflater* z, size_t count) {
  const size_t start = z->produced - count;
  if (z->zeros < count) {
    z->failed |= pwrite(z->fd, z->window + start % INFLATE_WINDOW, count, (off_t)start) < 0;
  }
  z->failed |= z->produced > INFLATE_LIMIT;
}

static void put_byte(struct inflater* z, uint8_t byte) {
  z->window[z->produced++ % INFLATE_WINDOW] = byte;
  z->zeros = byte ? 0 : z->zeros + 1;
  if (z->produced % INFLATE_PAGE == 0) {
    write_last_bytes(z, INFLATE_PAGE);
  }
}

static void repeat_bytes(struct inflater* z, size_t distance, size_t length) {
  z->failed |= distance > z->produced;
  if (z->zeros >= INFLATE_WINDOW) {
    z->produced += length;
    z->zeros += length;
    z->failed |= z->produced > INFLATE_LIMIT;
    return;
  }
  for (; length > 0 && !z->failed; length--) {
    put_byte(z, z->window[(z->produced - distance) % INFLATE_WINDOW]);
  }
}

static void build_code(struct huffman_code* code, const uint8_t* lengths, unsigned count) {
  unsigned used = 0;
  for (unsigned length = 1; length < 16; length++) {
    const unsigned before = used;
    for (unsigned symbol = 0; symbol < count; symbol++) {
      if (lengths[symbol] == length) {
        code->symbols[used++] = symbol;
      }
    }
    code->of_length[length] = used - before;
  }
}

/* At each length, `rank` is the place of the bits so far among the codes that are not shorter. */
static unsigned take_symbol(struct inflater* z, const struct huffman_code* code) {
  const uint16_t* symbols = code->symbols;
  unsigned rank = 0;
  for (unsigned length = 1; length < 16; length++) {
    rank = rank * 2 + take_bits(z, 1);
    if (rank < code->of_length[length]) {
      return symbols[rank];
    }
    rank -= code->of_length[length];
    symbols += code->of_length[length];
  }
  z->failed = true;
  return 0;
}

/* Lengths and distances: the first 2 * `group` symbols stand for themselves, and each further
 * `group` of them takes one more extra bit. */
static unsigned take_scaled(struct inflater* z, unsigned symbol, unsigned group) {
  if (symbol < 2 * group) {
    return symbol;
  }
  const unsigned extra = symbol / group - 1;
  return ((group + symbol % group) << extra) + take_bits(z, extra);
}

/* `lengths` holds those of the literal code, and then those of the distance code. */
static void inflate_symbols(struct inflater* z, const uint8_t* lengths, unsigned literal_count,
                            unsigned distance_count) {
  struct huffman_code literals;
  struct huffman_code distances;
  build_code(&literals, lengths, literal_count);
  build_code(&distances, lengths + literal_count, distance_count);
  for (unsigned symbol = 0; (symbol = take_symbol(z, &literals)) != 256 && !z->failed;) {
    if (symbol < 256) {
      put_byte(z, symbol);
      continue;
    }
    const unsigned length = symbol == 285 ? 258 : 3 + take_scaled(z, symbol - 257, 4);
    const unsigned distance = 1 + take_scaled(z, take_symbol(z, &distances), 2);
    z->failed |= symbol > 285 || distance > INFLATE_WINDOW;
    repeat_bytes(z, distance, length);
  }
}

static void inflate_stored_block(struct inflater* z) {
  take_bits(z, -z->next_bit % 8);
  unsigned length = take_bits(z, 16);
  z->failed |= (take_bits(z, 16) ^ length) != 0xffff;
  for (; length > 0 && !z->failed; length--) {
    put_byte(z, take_bits(z, 8));
  }
}

static void inflate_fixed_block(struct inflater* z) {
  uint8_t lengths[288 + 30];
  memset(lengths, 8, 288);
  memset(lengths + 144, 9, 112);
  memset(lengths + 256, 7, 24);
  memset(lengths + 288, 5, 30);
  inflate_symbols(z, lengths, 288, 30);
}

static void inflate_dynamic_block(struct inflater* z) {
  static const uint8_t order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  const unsigned literal_count = 257 + take_bits(z, 5);
  const unsigned distance_count = 1 + take_bits(z, 5);
  const unsigned listed = 4 + take_bits(z, 4);
  /* With room for the longest run to overshoot. */
  uint8_t lengths[320 + 138] = {0};
  for (unsigned i = 0; i < listed; i++) {
    lengths[order[i]] = take_bits(z, 3);
  }
  struct huffman_code code;
  build_code(&code, lengths, sizeof(order));
  for (unsigned at = 0; at < literal_count + distance_count && !z->failed;) {
    const unsigned symbol = take_symbol(z, &code);
    const unsigned run = symbol < 16    ? 1
                         : symbol == 18 ? 11 + take_bits(z, 7)
                                        : 3 + take_bits(z, symbol - 14);
    const unsigned repeated = symbol == 16 && at > 0 ? lengths[at - 1] : 0;
    memset(lengths + at, (int)(symbol < 16 ? symbol : repeated), run);
    at += run;
  }
  inflate_symbols(z, lengths, literal_count, distance_count);
}

/* The checksum at the end is not looked at. */
bool guest_inflate(const uint8_t* data, size_t size, int fd) {
  static void (*const blocks[])(struct inflater*) = {inflate_stored_block, inflate_fixed_block,
                                                     inflate_dynamic_block};
  struct inflater z = {.input = data, .input_bits = size * 8, .next_bit = 16, .fd = fd};
  for (bool last = false; !last && !z.failed;) {
    last = take_bits(&z, 1);
    const unsigned type = take_bits(&z, 2);
    if (type >= COUNT_OF(blocks)) {
      return false;
    }
    blocks[type](&z);
  }
  write_last_bytes(&z, z.produced % INFLATE_PAGE);
  return !z.failed && ftruncate(fd, (off_t)z.produced) == 0;
}
