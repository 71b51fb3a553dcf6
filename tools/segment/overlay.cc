#include "tools/segment/overlay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tools/pictures/pen.hpp"

namespace segment {

std::vector<int> ClassesBySize(const infer::Segmentation& result) {
  std::vector<int> classes;
  for (int i = 0; i < std::ssize(result.shares); ++i) {
    if (result.shares[i] > 0) classes.push_back(i);
  }
  std::ranges::sort(classes, {}, [&](int i) { return std::pair(-result.shares[i], i); });
  return classes;
}

void DrawOverlay(cv::Mat& canvas, const infer::Segmentation& result,
                 std::span<const std::string> labels) {
  std::vector<cv::Scalar> colours;
  colours.reserve(labels.size());
  for (int i = 0; i < std::ssize(labels); ++i) colours.push_back(pictures::ColourOf(i));
  canvas.forEach<cv::Vec3b>([&](cv::Vec3b& pixel, const int* at) {
    const std::size_t index = result.classes.at<std::uint16_t>(at[0], at[1]);
    if (index == 0 || index >= colours.size()) return;
    for (int c = 0; c < 3; ++c)
      pixel[c] = cv::saturate_cast<std::uint8_t>(0.35 * pixel[c] + 0.65 * colours[index][c]);
  });

  pictures::Pen pen(canvas);
  cv::Point corner;
  for (const int index : ClassesBySize(result)) {
    const std::string text = fmt::format("{}: {:.1f}%", labels[index], 100 * result.shares[index]);
    pen.DrawCaption(text, corner, colours[index]);
    corner.y += pen.CaptionSize(text).height;
  }
}

}  // namespace segment
