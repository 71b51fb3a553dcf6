#include "tools/detect/detections.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <tuple>

#include "infer/error.hpp"

namespace detect {
namespace {

enum Column { kImage, kClass, kScore, kLeft, kTop, kRight, kBottom, kColumns };

int Pixel(double position, int length) { return cvRound(std::clamp<double>(position, 0, length)); }

}  // namespace

std::vector<Detection> ReadDetections(const infer::Features& output, float threshold,
                                      const Labels& labels, cv::Rect2d region, cv::Size size) {
  if (output.shape.size() != 3 || output.shape[0] != 1 || output.shape[2] != kColumns) {
    throw infer::Error(
        fmt::format("the network gives {} for a picture, not [1, N, 7] as a DetectionOutput layer "
                    "does; is this an SSD-style detector?",
                    output.shape));
  }
  std::vector<Detection> found;
  for (std::size_t at = 0; at < output.values.size(); at += kColumns) {
    const std::span row = std::span(output.values).subspan(at, kColumns);
    if (std::ranges::any_of(row, [](float value) { return std::isnan(value); })) continue;
    if (row[kClass] < 0 || row[kScore] < threshold) continue;
    const auto corner = [&](Column x, Column y) {
      return cv::Point(Pixel(region.x + row[x] * region.width, size.width),
                       Pixel(region.y + row[y] * region.height, size.height));
    };
    const int index = cvRound(row[kClass]);
    const auto label = labels.find(index);
    found.push_back({.index = index,
                     .label = label == labels.end() ? std::to_string(index) : label->second,
                     .score = row[kScore],
                     .box = {corner(kLeft, kTop), corner(kRight, kBottom)}});
  }
  std::ranges::sort(found, {}, [](const Detection& one) {
    return std::tuple(-one.score, one.index, one.box.y, one.box.x);
  });
  return found;
}

}  // namespace detect
