#include "src/vision/shared/picture_file.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "infer/error.hpp"
#include "src/vision/shared/exif.hpp"
#include "src/vision/shared/netpbm.hpp"
#include "src/vision/shared/outline.hpp"
#include "src/vision/shared/tiff_tags.hpp"

namespace infer::vision {
namespace {

/// More than a camera of 200 megapixels gives. A file of 100 kB can claim so many.
constexpr std::uint64_t kMaxPixels = 1 << 28;

}  // namespace

Mended MendPictureFile(std::string& file) {
  if (file.empty()) throw Error("the file is empty");
  const Outline outline = OutlineOf(file);
  if (!outline.whole) {
    throw Error(fmt::format(
        "truncated: the file stops after {} bytes, before the picture's end; copy it again",
        file.size()));
  }
  if (outline.pixels > kMaxPixels)
    throw Error(fmt::format("its {} pixels exceed the limit of {}", outline.pixels, kMaxPixels));

  // Where OpenCV finds EXIF data depends on its release and on the format.
  for (const std::string_view exif : outline.exif) {
    if (const int orientation = ExifOrientation(exif); orientation > 0) return {orientation};
  }
  MarkTiffAlphaAsApplied(file);
  return {.orientation = TakeTiffOrientation(file), .alpha = RewriteNetpbm(file)};
}

}  // namespace infer::vision
