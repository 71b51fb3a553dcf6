#pragma once

// The tags of a TIFF file that OpenCV's codec gets wrong or does not check. libexif cannot serve
// here: the directory may lie beyond its 64 KiB, and some tags have to be changed in place.

#include <cstdint>
#include <string>
#include <string_view>

namespace infer::vision {

/// Returns a TIFF file's orientation, from 1 (upright) to 8, and makes the file say 1, so that the
/// codec turns nothing. Returns 1 for any other file.
int TakeTiffOrientation(std::string& file);

/// As many as a TIFF file claims for its first picture, or 0 for any other file.
std::uint64_t TiffPixels(std::string_view file);

/// libtiff multiplies colours by their alpha, unless the file says that this has been done. Makes
/// a TIFF file say so, and leaves any other alone.
void MarkTiffAlphaAsApplied(std::string& file);

}  // namespace infer::vision
