// The guests' own inflate, against zlib.
#include <gtest/gtest.h>
#include <zlib.h>

#include <optional>
#include <random>

#include "sluice/backend/child.hpp"

extern "C" bool guest_inflate(const uint8_t* data, size_t size, int fd);

namespace sluice {
namespace {

std::vector<uint8_t> deflated(const std::string& plain, int level) {
  uLongf size = compressBound(plain.size());
  std::vector<uint8_t> packed(size);
  compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size(),
            level);
  packed.resize(size);
  return packed;
}

std::optional<std::string> inflated(const std::vector<uint8_t>& packed) {
  const Descriptor file = backend::memory_file("image");
  if (!guest_inflate(packed.data(), packed.size(), file.get())) {
    return std::nullopt;
  }
  return read_file(backend::inherited_path(file), 1 << 28);
}

// Runs of zeros, of noise, and of what came before.
std::string random_image(std::mt19937& random) {
  std::string image;
  for (size_t runs = random() % 12; runs > 0; --runs) {
    const size_t length = random() % (size_t{2} << random() % 17);
    const size_t kind = random() % 3;
    if (kind == 0) {
      image.append(length, '\0');
    } else if (kind == 1) {
      image += image.substr(random() % (image.size() + 1), length);
    }
    for (size_t i = 0; kind == 2 && i < length % 5000; ++i) {
      image += static_cast<char>(random() % (1 + length % 256));
    }
  }
  return image;
}

TEST(Inflate, AgreesWithZlib) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const std::string image = random_image(random);
    ASSERT_TRUE(inflated(deflated(image, seed % 10)) == image) << "seed " << seed;
  }
}

TEST(Inflate, RefusesCutData) {
  std::vector<uint8_t> packed = deflated(std::string(100000, 'a'), 9);
  packed.resize(packed.size() / 2);
  EXPECT_FALSE(inflated(packed));
}

}  // namespace
}  // namespace sluice
