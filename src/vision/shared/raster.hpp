#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace infer::vision {

/// The most pixels that resizing may make. Scaling a thin strip's shorter side up could otherwise
/// take gigabytes.
inline constexpr std::int64_t kMaxResizedPixels = std::int64_t{1} << 26;

struct Size {
  int height = 0;
  int width = 0;

  std::int64_t area() const { return std::int64_t{height} * width; }

  /// Height first, as in a blob's shape and in `resize`.
  std::string Text() const;

  bool operator==(const Size&) const = default;
};

/// A view of an 8-bit grey or BGR picture: height x width x channels, without gaps.
struct Raster {
  Size size;
  int channels;
  const std::uint8_t* pixels;

  std::span<const std::uint8_t> bytes() const {
    return {pixels, static_cast<std::size_t>(size.area() * channels)};
  }
};

/// A rectangle of pixels, which may reach beyond its picture.
struct Window {
  int top = 0;
  int left = 0;
  Size size{};
};

/// Copies a window of `picture` to `to`. Beyond the picture it gets the value `border`, or without
/// one the nearest pixel.
void CopyWindow(const Raster& picture, const Window& window, std::optional<std::uint8_t> border,
                std::uint8_t* to);

}  // namespace infer::vision
