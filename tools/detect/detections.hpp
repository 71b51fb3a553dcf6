#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "infer/classifier.hpp"
#include "tools/detect/labels.hpp"

namespace detect {

struct Detection {
  int index = 0;
  std::string label{};
  float score = 0;

  /// In the whole picture's pixels, and inside it.
  cv::Rect box{};
};

/// The rows of a DetectionOutput layer that score `threshold` or more, best first. The network saw
/// `region` of a picture of `size`. Throws if `output` is not such rows.
std::vector<Detection> ReadDetections(const infer::Features& output, float threshold,
                                      const Labels& labels, cv::Rect2d region, cv::Size size);

}  // namespace detect
