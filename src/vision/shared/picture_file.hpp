#pragma once

// All of reading a picture's file that needs no OpenCV, so that the Python package can share it.

#include <string>

namespace infer::vision {

/// What is left to do once OpenCV has decoded a file.
struct Mended {
  /// As in EXIF, from 1 (upright) to 8. For any other than 1, OpenCV must be told to ignore it.
  int orientation = 1;

  /// 8-bit alpha samples that the file had, and has no longer. Usually empty.
  std::string alpha{};
};

/// Changes what OpenCV would misread in a picture's file. Throws for one that is not to be decoded:
/// an empty or truncated one, or one that claims more pixels than the limit.
Mended MendPictureFile(std::string& file);

}  // namespace infer::vision
