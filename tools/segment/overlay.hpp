#pragma once

#include <span>
#include <string>
#include <vector>

#include "infer/segmenter.hpp"

namespace segment {

/// The classes that have any pixel, the largest first.
std::vector<int> ClassesBySize(const infer::Segmentation& result);

/// Tints the pixels of each class but 0 in its colour, and adds a legend.
void DrawOverlay(cv::Mat& canvas, const infer::Segmentation& result,
                 std::span<const std::string> labels);

}  // namespace segment
