#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace infer::vision {

/// What the framing of a picture's file shows, without decoding it.
struct Outline {
  /// As many as a JPEG, PNG or TIFF claims.
  std::uint64_t pixels = 0;

  /// False for a JPEG or PNG that stops before its end marker. Whatever follows that marker is
  /// ignored, since cameras put videos and other pictures there.
  bool whole = false;

  /// The first few blocks of EXIF data in a JPEG, PNG or WebP, wherever they are. They point into
  /// the file.
  std::vector<std::string_view> exif{};
};

Outline OutlineOf(std::string_view file);

}  // namespace infer::vision
