// The memory that a guest would see, against the C compiler's view of the kernel's own structs.
#include "sluice/prog/encode.hpp"

#include <arpa/inet.h>
#include <linux/bpf.h>
#include <linux/eventpoll.h>
#include <linux/ip.h>
#include <linux/perf_event.h>
#include <linux/tcp.h>
#include <linux/usb/ch9.h>

#include <cstring>

#include "sample.hpp"
#include "sluice/prog/edit.hpp"

namespace sluice::prog::testing {
namespace {

template <class T>
T read_at(std::string_view bytes, size_t offset) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value), offset);
  return value;
}

uint16_t internet_checksum(std::string_view bytes) {
  uint32_t sum = 0;
  for (size_t i = 0; i < bytes.size(); i += 2) {
    sum += read_at<uint16_t>(bytes, i);
    sum = (sum & 0xffff) + (sum >> 16);
  }
  return ~sum;
}

// Follows the operations of kinds/code.h on a string. It makes no call.
class DryRun {
 public:
  explicit DryRun(const Program& program) {
    const std::string code = encode(program);
    for (size_t at = sizeof(sluice_code_header); at < code.size();) {
      const auto op = read_at<sluice_op>(code, at);
      operations.push_back(code.substr(at, op.size));
      apply(op.code, operations.back());
      at += op.size;
    }
  }

  std::string memory = std::string(256, 0);
  std::vector<std::string> operations;

 private:
  char* at(uint64_t address) { return &memory.at(address - SLUICE_DATA_ADDRESS); }

  void apply(uint32_t code, std::string_view bytes) {
    if (code == SLUICE_OP_BYTES) {
      const auto op = read_at<sluice_op_bytes>(bytes, 0);
      bytes.copy(at(op.address), op.length, sizeof(op));
    } else if (code == SLUICE_OP_VALUE) {
      const auto op = read_at<sluice_op_value>(bytes, 0);
      for (unsigned i = 0; i < op.value.bit_length; ++i) {
        const unsigned bit = op.value.bit_offset + i;
        *at(op.address + bit / 8) |= (op.value.value >> i & 1) << bit % 8;
      }
    } else if (code == SLUICE_OP_CHECKSUM) {
      const auto op = read_at<sluice_op_checksum>(bytes, 0);
      std::string covered;
      for (size_t i = 0; i < op.count; ++i) {
        using Chunk = sluice_checksum_chunk;
        const auto chunk = read_at<Chunk>(bytes, sizeof(op) + i * sizeof(Chunk));
        covered.append(
            chunk.constant ? reinterpret_cast<const char*>(&chunk.value) : at(chunk.value),
            chunk.size);
      }
      const uint16_t sum = internet_checksum(covered);
      std::memcpy(at(op.address), &sum, sizeof(sum));
    }
  }
};

// `declarations` describe `s`, and `value` is one in program text.
std::string memory_of(const std::string& declarations, const std::string& value) {
  const auto target = compile("close(a ptr[in, s])\n" + declarations);
  const Program program =
      parse_program(*target, "close(&(0x7f0000000000)=" + value + ")", Strictness::strict).program;
  return DryRun(program).memory.substr(0, program[0].args[0].inner[0].size());
}

// Zeroes the padding too.
template <class T, class F>
std::string bytes_of(F fill) {
  T value;
  std::memset(&value, 0, sizeof(value));
  fill(value);
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

TEST(Layout, PackedStructs) {
  EXPECT_EQ(memory_of("s {\n events int32\n data int64\n} [packed]", "{1, 2}"),
            bytes_of<epoll_event>([](auto& c) { c = {1, 2}; }));
  EXPECT_EQ(memory_of("s {\n a len[parent, int8]\n b array[int8, 3]\n c int16\n d array[int8, 3]\n}"
                      " [packed]",
                      "{AUTO, \"050102\", 0x340, \"04\"}"),
            bytes_of<usb_endpoint_descriptor>([](auto& c) { c = {9, 5, 1, 2, 0x340, 4, 0, 0}; }));
}

TEST(Layout, BitfieldsInBytes) {
  EXPECT_EQ(memory_of("s {\n code int8\n dst int8:4\n src int8:4\n off int16\n imm int32\n}",
                      "{0x61, 3, 9, 0x1234, 7}"),
            bytes_of<bpf_insn>([](auto& c) { c = {0x61, 3, 9, 0x1234, 7}; }));
}

TEST(Layout, BitfieldsInWordsAndBigEndian) {
  EXPECT_EQ(memory_of("s {\n ports array[int16be, 2]\n seq array[int32be, 2]\n res int16:4\n"
                      " doff int16:4\n fin int16:1\n syn int16:1\n rest int16:6\n"
                      " tail array[int16be, 3]\n}",
                      "{[80, 81], [1, 2], 0, 5, 0, 1, 0x20, [512, 0, 0]}"),
            bytes_of<tcphdr>([](auto& c) {
              c.source = htons(80);
              c.dest = htons(81);
              c.seq = htonl(1);
              c.ack_seq = htonl(2);
              c.doff = 5;
              c.syn = c.cwr = 1;
              c.window = htons(512);
            }));
}

TEST(Layout, WideBitfieldsUnionsAndSizeAttribute) {
  const std::string size = std::to_string(sizeof(perf_event_attr));
  EXPECT_EQ(memory_of("s {\n type int32\n size len[parent, int32]\n config array[int64, 4]\n"
                      " low int64:15\n precise int64:2\n high int64:47\n wakeup u\n} [size[" +
                          size + "]]\nu [\n events int32\n low int8\n]",
                      "{4, AUTO, [9, 0, 0, 0], 1, 3, 1, @low=6}"),
            bytes_of<perf_event_attr>([](auto& c) {
              c.type = 4;
              c.size = sizeof(c);
              c.config = 9;
              c.disabled = c.mmap_data = 1;
              c.precise_ip = 3;
              c.wakeup_events = 6;
            }));
}

TEST(Layout, PaddingAndBitfieldsThatShareAUnitWithOtherFields) {
  struct alignas(16) Mixed {
    uint8_t a;
    uint32_t b : 9;
    uint16_t c : 10;
    uint8_t d;
    uint64_t e;
    uint8_t f : 1;
  };
  EXPECT_EQ(memory_of("s {\n a int8\n b int32:9\n c int16:10\n d int8\n e int64\n f int8:1\n}"
                      " [align[16]]",
                      "{1, 0x1ff, 0x201, 4, 5, 1}"),
            bytes_of<Mixed>([](Mixed& c) {
              c.a = c.f = 1;
              c.b = 0x1ff;
              c.c = 0x201;
              c.d = 4;
              c.e = 5;
            }));
}

TEST(Layout, OverlayAndTextFormats) {
  EXPECT_EQ(memory_of("s {\n a int8\n b int32 (out_overlay)\n}", "{7, 0}"),
            std::string("\7\0\0\0", 4));
  EXPECT_EQ(
      memory_of("s {\n a fmt[dec, int8]\n b fmt[hex, int8]\n c fmt[oct, int8]\n}", "{9, 9, 9}"),
      "00000000000000000009"
      "0x0000000000000009"
      "00000000000000000000011");
}

TEST(Encoding, ChecksumsOfAPacketVerify) {
  const std::string packet = memory_of(
      "ipv4_header {\n a array[int16be, 5]\n sum csum[parent, inet, int16be]\n src_ip int32be\n"
      " dst_ip int32be\n}\nudp {\n sum csum[udp, pseudo, 17, int16be]\n data array[int8]\n}\n"
      "s {\n ip ipv4_header\n udp udp\n}",
      "{{[0x4500, 1, 2, 3, 4], AUTO, 0x0a000001, 0x0a000002}, {AUTO, 'odd'}}");
  const std::string pseudo_header = packet.substr(12, 8) + std::string("\0\21\0\5", 4);
  EXPECT_NE(read_at<iphdr>(packet, 0).check, 0);
  EXPECT_EQ(internet_checksum(packet.substr(0, sizeof(iphdr))), 0);
  EXPECT_EQ(internet_checksum(pseudo_header + packet.substr(sizeof(iphdr))), 0);
}

TEST(Encoding, ResultsTravelThroughSlots) {
  const auto target = compile(sample("sample.txt"));
  const DryRun run(parse(*target, "pipe(&(0x7f0000000010)=[0, <r5=>0])\nclose(r5/2+3)\nsocket(1)"));
  ASSERT_EQ(run.operations.size(), 4);
  const auto read = read_at<sluice_op_read>(run.operations[1], 0);
  EXPECT_EQ(std::tuple(read.address, read.length, read.slot), std::tuple(0x20000014, 4, 0));
  const auto use = read_at<sluice_code_value>(run.operations[2], sizeof(sluice_op_call));
  EXPECT_EQ(std::tuple(use.kind, use.slot, use.divide, use.add, use.value),
            std::tuple(SLUICE_VALUE_SLOT, 0, 2, 3, ~0ULL));
  const auto port = read_at<sluice_code_value>(run.operations[3], sizeof(sluice_op_call));
  EXPECT_EQ(std::tuple(port.kind, port.value, port.add), std::tuple(SLUICE_VALUE_PROCESS, 101, 4));
}

TEST(Encoding, MergesConstantsAndSquashingKeepsTheBytes) {
  const auto target = compile(sample("sample.txt"));
  Program program = parse(*target,
                          "write$message(0, &(0x7f0000000000)={3, 4, 5, [@file={1, 2, 9}, "
                          "@text={4, 5, 6}, @byte={7, 8, 9}]})");
  const DryRun before(program);
  EXPECT_EQ(before.operations.size(), 5);  // Two bitfields, bytes on each side of a gap, the call.
  Arg& pointer = program.edit(0).args[1];
  ASSERT_TRUE(can_squash(pointer));
  squash(*target, pointer);
  EXPECT_EQ(find_flaw(program), "");
  EXPECT_EQ(DryRun(program).memory, before.memory);
  EXPECT_THAT(to_text(program),
              ::testing::HasSubstr("=ANY=[@ANYBLOB=\"4300000501000200\", @ANYRES32=0x9"));
}

TEST(Encoding, RefusesAProgramThatNoGuestWouldTake) {
  const auto target = compile(sample("sample.txt"));
  EXPECT_THAT([&] { encode(parse(*target, "write(0, &AUTO=''/5000000)")); },
              fails_with("bytes of code, past the limit"));
}

}  // namespace
}  // namespace sluice::prog::testing
