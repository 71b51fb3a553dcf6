#pragma once

#include <string_view>

namespace infer::vision {

/// What JPEG puts before EXIF data, and some writers do in other formats too.
inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// The orientation that EXIF data gives its picture, from 1 (upright) to 8, or 0 if it gives none.
int ExifOrientation(std::string_view exif);

}  // namespace infer::vision
