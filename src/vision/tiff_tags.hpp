#pragma once

// What OpenCV's codecs miss in a TIFF directory, which is also the form of EXIF data.

#include <cstdint>
#include <string>
#include <string_view>

namespace infer::vision {

/// The EXIF orientation of a WebP file, from 1 (upright) to 8. It is 1 for any other file.
int WebpOrientation(std::string_view file);

/// As many as a TIFF file claims for its first picture, or 0 for any other file.
std::uint64_t TiffPixels(std::string_view file);

/// libtiff multiplies colours by their alpha, unless the file says that this has been done. Makes
/// a TIFF file say so, and leaves any other alone.
void MarkTiffAlphaAsApplied(std::string& file);

}  // namespace infer::vision
