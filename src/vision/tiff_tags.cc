#include "src/vision/tiff_tags.hpp"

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
  constexpr std::uint64_t kEntrySize = 12;  // Tag, type, count and value.
  constexpr std::uint64_t kShort = 3;
  constexpr std::uint64_t kLong = 4;
  const bool big_endian = tiff.starts_with("MM");
  const auto read = [&](std::uint64_t at, std::size_t n) {
    return Number(tiff, at, n, big_endian);
  };
  if ((!big_endian && !tiff.starts_with("II")) || read(2, 2) != 42) return std::nullopt;

  const std::uint64_t first = read(4, 4) + 2;
  const std::uint64_t end = first + kEntrySize * read(first - 2, 2);
  for (std::uint64_t at = first; at < end && at + kEntrySize <= tiff.size(); at += kEntrySize) {
    const std::uint64_t type = read(at + 2, 2);
    if (read(at, 2) != tag || (type != kShort && type != kLong) || read(at + 4, 4) != 1) continue;
    const std::size_t size = type == kShort ? 2 : 4;
    return Tag{read(at + 8, size), at + 8 + (big_endian ? size - 1 : 0)};
  }
  return std::nullopt;
}

std::string_view WebpExif(std::string_view file) {
  if (file.size() < 12 || !file.starts_with("RIFF") || file.substr(8, 4) != "WEBP") return {};
  for (std::uint64_t at = 12; at + 8 <= file.size();) {
    const std::uint64_t size = Number(file, at + 4, 4, false);
    if (file.substr(at, 4) == "EXIF") return file.substr(at + 8, size);
    at += 8 + size + size % 2;
  }
  return {};
}

}  // namespace

int WebpOrientation(std::string_view file) {
  constexpr std::string_view kJpegPrefix("Exif\0\0", 6);  // Some writers keep it.
  constexpr std::uint64_t kOrientation = 274;
  std::string_view exif = WebpExif(file);
  if (exif.starts_with(kJpegPrefix)) exif.remove_prefix(kJpegPrefix.size());
  const auto tag = FindTag(exif, kOrientation);
  return tag && tag->value >= 1 && tag->value <= 8 ? static_cast<int>(tag->value) : 1;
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
