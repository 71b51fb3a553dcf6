#pragma once

#include <span>

#include "infer/detector.hpp"

namespace detect {

/// Each edge is rounded by itself.
cv::Rect InWholePixels(const cv::Rect2d& box);

/// Draws a labelled box for each of `found`, and a dot for each landmark.
void Draw(cv::Mat& canvas, std::span<const infer::Detection> found);

}  // namespace detect
