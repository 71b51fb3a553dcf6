#include "src/vision/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "infer/error.hpp"
#include "src/vision/tiff_tags.hpp"

namespace infer::vision {
namespace {

/// More than a camera of 200 megapixels gives. A file of 100 kB can claim so many.
constexpr std::uint64_t kMaxPixels = 1 << 28;

struct Outline {
  std::uint64_t pixels = 0;
  bool whole = false;
};

/// Of as many of `size` bytes as the file has from `at` on.
std::uint64_t BigEndian(std::string_view file, std::size_t at, std::size_t size) {
  std::uint64_t value = 0;
  for (const char byte : file.substr(std::min(at, file.size()), size))
    value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

/// False for the codes that follow 0xFF without a length: a stuffed zero, TEM, the restart markers,
/// the start of the image, and padding.
bool StartsSegment(unsigned char code) {
  return code > 0x01 && (code < 0xD0 || code > 0xD8) && code != 0xFF;
}

/// The codes among those that are left out belong to tables.
bool StartsFrame(unsigned char code) {
  return code >> 4 == 0xC && code != 0xC4 && code != 0xC8 && code != 0xCC;
}

Outline OfJpeg(std::string_view file) {
  constexpr unsigned char kEndOfImage = 0xD9;
  std::uint64_t pixels = 0;
  // Segments are stepped over whole, because an EXIF thumbnail has an end marker of its own.
  for (std::size_t at = file.find('\xFF'); at < file.size() - 1; at = file.find('\xFF', at)) {
    const auto code = static_cast<unsigned char>(file[++at]);
    if (code == kEndOfImage) return {pixels, true};
    if (StartsFrame(code))
      pixels = std::max(pixels, BigEndian(file, at + 4, 2) * BigEndian(file, at + 6, 2));
    if (StartsSegment(code)) at += 1 + BigEndian(file, at + 1, 2);
  }
  return {pixels, false};
}

Outline OfPng(std::string_view chunks) {
  constexpr std::size_t kFraming = 12;  // A chunk's length, type and checksum.
  const std::uint64_t pixels = BigEndian(chunks, 8, 4) * BigEndian(chunks, 12, 4);
  for (std::uint64_t at = 0; at + kFraming <= chunks.size();) {
    if (chunks.substr(at + 4, 4) == "IEND") return {pixels, true};
    at += kFraming + BigEndian(chunks, at, 4);
  }
  return {pixels, false};
}

Outline OutlineOf(std::string_view file) {
  constexpr std::string_view kPng = "\x89PNG\r\n\x1A\n";
  if (file.starts_with("\xFF\xD8")) return OfJpeg(file);
  if (file.starts_with(kPng)) return OfPng(file.substr(kPng.size()));
  return {TiffPixels(file), true};
}

}  // namespace

void CheckOutline(std::string_view file) {
  if (file.empty()) throw Error("the file is empty");
  const auto [pixels, whole] = OutlineOf(file);
  if (!whole) {
    throw Error(fmt::format(
        "truncated: the file stops after {} bytes, before the picture's end; copy it again",
        file.size()));
  }
  if (pixels > kMaxPixels)
    throw Error(fmt::format("its {} pixels exceed the limit of {}", pixels, kMaxPixels));
}

}  // namespace infer::vision
