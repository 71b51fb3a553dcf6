#include "src/vision/shared/outline.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "src/vision/shared/exif.hpp"
#include "src/vision/shared/tiff_tags.hpp"

namespace infer::vision {
namespace {

void NoteExif(Outline& outline, std::string_view exif) {
  constexpr std::size_t kMostBlocks = 8;  // An editor may put a new one before the camera's.
  if (outline.exif.size() < kMostBlocks) outline.exif.push_back(exif);
}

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
  constexpr unsigned char kApp1 = 0xE1;  // XMP has this code too.
  Outline outline;
  // Segments are stepped over whole, because an EXIF thumbnail has an end marker of its own.
  for (std::size_t at = file.find('\xFF'); !outline.whole && at < file.size() - 1;
       at = file.find('\xFF', at)) {
    const auto code = static_cast<unsigned char>(file[++at]);
    outline.whole = code == kEndOfImage;
    if (!StartsSegment(code)) continue;
    const std::size_t length = BigEndian(file, at + 1, 2);  // It counts itself.
    const std::string_view body = file.substr(std::min(at + 3, file.size()), length - 2);
    if (StartsFrame(code))
      outline.pixels = std::max(outline.pixels, BigEndian(body, 1, 2) * BigEndian(body, 3, 2));
    if (code == kApp1 && body.starts_with(kExifPrefix)) NoteExif(outline, body);
    at += 1 + length;
  }
  return outline;
}

Outline OfPng(std::string_view chunks) {
  constexpr std::size_t kFraming = 12;  // A chunk's length, type and checksum.
  Outline outline{.pixels = BigEndian(chunks, 8, 4) * BigEndian(chunks, 12, 4)};
  for (std::uint64_t at = 0; !outline.whole && at + kFraming <= chunks.size();) {
    const std::uint64_t size = BigEndian(chunks, at, 4);
    const std::string_view type = chunks.substr(at + 4, 4);
    outline.whole = type == "IEND";
    if (type == "eXIf") NoteExif(outline, chunks.substr(at + 8, size));
    at += kFraming + size;
  }
  return outline;
}

Outline OfWebp(std::string_view chunks) {
  constexpr std::size_t kFraming = 8;  // A chunk's type and its length, low byte first.
  Outline outline{.whole = true};
  for (std::uint64_t at = 0; at + kFraming <= chunks.size();) {
    const std::string_view length = chunks.substr(at + 4, 4);
    const std::uint64_t size = BigEndian(std::string(length.rbegin(), length.rend()), 0, 4);
    if (chunks.substr(at, 4) == "EXIF") NoteExif(outline, chunks.substr(at + kFraming, size));
    at += kFraming + size + size % 2;
  }
  return outline;
}

}  // namespace

Outline OutlineOf(std::string_view file) {
  constexpr std::string_view kPng = "\x89PNG\r\n\x1A\n";
  if (file.starts_with("\xFF\xD8")) return OfJpeg(file);
  if (file.starts_with(kPng)) return OfPng(file.substr(kPng.size()));
  if (file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WEBP")
    return OfWebp(file.substr(12));
  return {.pixels = TiffPixels(file), .whole = true};
}

}  // namespace infer::vision
