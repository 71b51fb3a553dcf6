#include "src/vision/shared/tiff_tags.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace infer::vision {
namespace {

/// Bytes past the end read as zero.
std::uint64_t Number(std::string_view bytes, std::uint64_t at, std::size_t size, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::uint64_t offset = at + (big_endian ? i : size - 1 - i);
    value = value << 8 | (offset < bytes.size() ? static_cast<unsigned char>(bytes[offset]) : 0);
  }
  return value;
}

struct Tag {
  std::uint64_t value;
  std::size_t low_byte;  // Its offset in the file.
};

/// A tag of the first directory that holds one value of 16 or 32 bits.
std::optional<Tag> FindTag(std::string_view tiff, std::uint64_t tag) {
  constexpr std::uint64_t kShort = 3;
  constexpr std::uint64_t kLong = 4;
  const bool big_endian = tiff.starts_with("MM");
  const auto read = [&](std::uint64_t at, std::size_t n) {
    return Number(tiff, at, n, big_endian);
  };
  const bool big_tiff = read(2, 2) == 43;
  if ((!big_endian && !tiff.starts_with("II")) || (!big_tiff && read(2, 2) != 42))
    return std::nullopt;

  const std::size_t word = big_tiff ? 8 : 4;
  const std::size_t entry_size = 4 + 2 * word;  // Tag, type, count and value.
  const std::size_t count_size = big_tiff ? 8 : 2;
  const std::uint64_t directory = std::min<std::uint64_t>(read(word, word), tiff.size());
  std::uint64_t left = read(directory, count_size);
  for (std::uint64_t at = directory + count_size; left > 0 && at + entry_size <= tiff.size();
       at += entry_size, --left) {
    const std::uint64_t type = read(at + 2, 2);
    if (read(at, 2) != tag || (type != kShort && type != kLong) || read(at + 4, word) != 1)
      continue;
    const std::size_t size = type == kShort ? 2 : 4;
    const std::uint64_t value = at + 4 + word;
    return Tag{read(value, size), value + (big_endian ? size - 1 : 0)};
  }
  return std::nullopt;
}

}  // namespace

int TakeTiffOrientation(std::string& file) {
  constexpr std::uint64_t kOrientation = 274;
  const auto tag = FindTag(file, kOrientation);
  if (!tag || tag->value < 1 || tag->value > 8) return 1;
  file[tag->low_byte] = 1;
  return static_cast<int>(tag->value);
}

std::uint64_t TiffPixels(std::string_view file) {
  constexpr std::uint64_t kWidth = 256;
  constexpr std::uint64_t kHeight = 257;
  return FindTag(file, kWidth).value_or(Tag{}).value * FindTag(file, kHeight).value_or(Tag{}).value;
}

void MarkTiffAlphaAsApplied(std::string& file) {
  constexpr std::uint64_t kExtraSamples = 338;
  constexpr char kAssociated = 1;
  constexpr char kUnassociated = 2;
  const auto tag = FindTag(file, kExtraSamples);
  if (tag && tag->value == kUnassociated) file[tag->low_byte] = kAssociated;
}

}  // namespace infer::vision
