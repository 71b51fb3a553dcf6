#pragma once

// Between OpenCV's matrices and the code in shared/, which does not know them.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <opencv2/core.hpp>
#include <span>
#include <vector>

#include "src/vision/shared/recipe.hpp"

namespace infer::vision {

inline Size SizeOf(cv::Size size) { return {size.height, size.width}; }
inline cv::Size CvSize(Size size) { return {size.width, size.height}; }

std::vector<Size> SizesOf(std::span<const cv::Size> sizes);

/// Views of 8-bit pictures, which last as long as this does.
class Rasters {
 public:
  /// A matrix of another kind gets a view of no channels, which a Recipe refuses.
  explicit Rasters(std::span<const cv::Mat> pictures);

  std::span<const Raster> views() const { return views_; }

 private:
  std::vector<cv::Mat> continuous_;
  std::vector<Raster> views_;
};

/// The result is continuous, and never shares the picture's pixels.
cv::Mat Resized(const cv::Mat& picture, Size size, Interpolation interpolation);

// As the methods of Preprocessor.
cv::Mat Fit(const Recipe& recipe, const cv::Mat& picture);
cv::Rect2d FitRegion(const Recipe& recipe, cv::Size picture);

/// Calls `run` on one batch of fitted pictures after another, with the whole pictures' sizes, and
/// joins what it returns. `owner` has Fit and batch_size.
template <class Owner, class Run>
auto FitInBatches(const Owner& owner, std::span<const cv::Mat> pictures, Run run) {
  std::vector<cv::Mat> fitted;
  std::vector<cv::Size> sizes;
  decltype(run(fitted, sizes)) results;
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const auto located = [&](const Error& error) {
      return pictures.size() == 1 ? error.what() : fmt::format("pictures[{}]: {}", i, error.what());
    };
    try {
      fitted.push_back(owner.Fit(pictures[i]));
    } catch (const PictureSizeError& error) {
      throw PictureSizeError(located(error));
    } catch (const Error& error) {
      throw Error(located(error));
    }
    sizes.push_back(pictures[i].size());
    if (std::ssize(fitted) >= owner.batch_size() || i + 1 == pictures.size()) {
      std::ranges::move(run(fitted, sizes), std::back_inserter(results));
      fitted.clear();
      sizes.clear();
    }
  }
  return results;
}

}  // namespace infer::vision
