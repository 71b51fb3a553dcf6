#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <opencv2/imgcodecs.hpp>
#include <string>

#include "infer/classifier.hpp"
#include "infer/error.hpp"
#include "src/os/file.hpp"
#include "src/vision/picture_file.hpp"
#include "src/vision/pixel_format.hpp"
#include "src/vision/undecodable.hpp"

namespace infer {
namespace {

/// Keeps a film or an endless pipe from filling the memory.
constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

/// EXIF's orientations 5 to 8 are 1 to 4 after a transposition.
cv::Mat Upright(cv::Mat picture, int orientation) {
  constexpr std::array kFlips = {1, -1, 0};  // Left to right, both ways, top to bottom.
  if (orientation > 4) picture = picture.t();
  if (const int flip = (orientation - 1) % 4; flip > 0)
    cv::flip(picture, picture, kFlips[flip - 1]);
  return picture;
}

cv::Mat Decode(std::string bytes) {
  const int orientation = vision::MendPictureFile(bytes).orientation;
  // Each codec narrows 16 bits in its own way, so that is left to ToEightBit.
  const cv::Mat picture =
      cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()),
                   cv::IMREAD_COLOR | cv::IMREAD_ANYDEPTH |
                       (orientation > 1 ? cv::IMREAD_IGNORE_ORIENTATION : 0));
  if (picture.empty()) throw Error(vision::WhyUndecodable(bytes));
  return Upright(vision::ToEightBit(picture, 3), orientation);
}

}  // namespace

cv::Mat ReadPicture(const std::filesystem::path& file) {
  try {
    return Decode(os::ReadFile(file, kMaxFileBytes, ", and is too large for a picture"));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.what()));
  } catch (const cv::Exception& error) {
    throw Error(fmt::format("{}: damaged, or too large to decode (OpenCV: {})", file.string(),
                            std::string(error.err)));
  }
}

}  // namespace infer
