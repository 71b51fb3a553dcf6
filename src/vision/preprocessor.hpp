#pragma once

#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <utility>

#include "src/vision/shared/recipe.hpp"

namespace infer::vision {

/// Carries out a Recipe with OpenCV. Immutable, and so thread-safe.
class Preprocessor {
 public:
  /// As Recipe::For.
  Preprocessor(Preprocessing settings, const Params& transform, const Blob& input)
      : recipe_(Recipe::For(std::move(settings), transform, input)) {}

  /// Converts, resizes and crops: everything that is done in 8 bits.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// The part of a picture that Fit keeps.
  cv::Rect2d FitRegion(cv::Size picture) const;

  /// Makes what Fit returned the net's first input, which has a row for each picture.
  void Write(std::span<const cv::Mat> fitted, Net& net) const;

  std::string Describe() const { return recipe_.Describe(); }

 private:
  cv::Size SizeBeforeCrop(cv::Size picture) const;
  cv::Rect CentreCrop(cv::Size scaled) const;

  Recipe recipe_;
};

}  // namespace infer::vision
