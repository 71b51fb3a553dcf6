#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <opencv2/imgcodecs.hpp>
#include <string>

#include "infer/error.hpp"
#include "infer/picture.hpp"
#include "src/os/file.hpp"
#include "src/vision/pixel_format.hpp"
#include "src/vision/shared/picture_file.hpp"
#include "src/vision/shared/undecodable.hpp"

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

/// Whether no 8-bit value differs visibly from the first pixel's. A photo fails this at once.
bool IsBlank(const cv::Mat& picture) {
  constexpr double kFaint = 16;  // Lossy codecs leave some noise.
  const cv::Mat first = cv::repeat(picture(cv::Rect(0, 0, 1, 1)), 1, picture.cols);
  for (int y = 0; y < picture.rows; ++y) {
    if (cv::norm(picture.row(y), first, cv::NORM_INF) > kFaint) return false;
  }
  return true;
}

cv::Mat AsRow(std::string& bytes) {
  return {1, static_cast<int>(bytes.size()), CV_8U, bytes.data()};
}

bool ShowsInAlpha(std::string& bytes, vision::Mended& mended) {
  if (!mended.alpha.empty()) return !IsBlank(AsRow(mended.alpha));
  const cv::Mat stored = cv::imdecode(AsRow(bytes), cv::IMREAD_UNCHANGED);
  if (stored.channels() != 2 && stored.channels() != 4) return false;
  cv::Mat alpha;
  cv::extractChannel(stored, alpha, stored.channels() - 1);
  return !IsBlank(vision::ToEightBit(alpha, 1));
}

PictureFile Decode(std::string bytes, const std::string& origin) {
  vision::Mended mended = vision::MendPictureFile(bytes);
  // Each codec narrows 16 bits in its own way, so that is left to ToEightBit.
  const cv::Mat picture =
      cv::imdecode(AsRow(bytes), cv::IMREAD_COLOR | cv::IMREAD_ANYDEPTH |
                                     (mended.orientation > 1 ? cv::IMREAD_IGNORE_ORIENTATION : 0));
  if (picture.empty()) throw Error(vision::WhyUndecodable(bytes));
  PictureFile result{Upright(vision::ToEightBit(picture, 3), mended.orientation)};
  if (IsBlank(result.picture) && ShowsInAlpha(bytes, mended)) {
    result.warnings.push_back(origin +
                              ": the drawing is only in the alpha channel, which is dropped, so "
                              "the picture is blank; save it on a background");
  }
  return result;
}

}  // namespace

PictureFile ReadPictureFile(const std::filesystem::path& file) {
  try {
    return Decode(os::ReadFile(file, kMaxFileBytes, ", and is too large for a picture"), file);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.what()));
  } catch (const cv::Exception& error) {
    throw Error(fmt::format("{}: damaged, or too large to decode (OpenCV: {})", file.string(),
                            std::string(error.err)));
  }
}

cv::Mat ReadPicture(const std::filesystem::path& file) { return ReadPictureFile(file).picture; }

}  // namespace infer
