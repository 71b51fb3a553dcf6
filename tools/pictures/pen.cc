#include "tools/pictures/pen.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <utility>

namespace pictures {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
constexpr double kFontScale = 0.35;  // For each pixel of the stroke.
constexpr int kPixelsPerStroke = 700;

}  // namespace

cv::Scalar ColourOf(int index) {
  static const std::array<cv::Scalar, 7> first = {{{255, 255, 255},
                                                   {80, 230, 80},
                                                   {0, 170, 255},
                                                   {255, 200, 80},
                                                   {255, 140, 255},
                                                   {60, 240, 255},
                                                   {130, 130, 255}}};
  if (index >= 0 && index < std::ssize(first)) return first[index];
  // The golden angle keeps the hues of neighbouring classes far apart.
  constexpr double kTurn = 2 * std::numbers::pi;
  const double hue = index * kTurn / (std::numbers::phi * std::numbers::phi);
  const double depth = 55 + 20 * (index % 3);
  const auto channel = [&](double offset) {
    return std::round(255 - depth + depth * std::cos(hue + offset * kTurn));
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

Pen::Pen(cv::Mat canvas)
    : canvas_(std::move(canvas)),
      stroke_(std::max(1, std::max(canvas_.cols, canvas_.rows) / kPixelsPerStroke)) {}

cv::Size Pen::CaptionSize(const std::string& text) const {
  int descent = 0;
  const cv::Size letters = cv::getTextSize(text, kFont, kFontScale * stroke_, stroke_, &descent);
  return letters + cv::Size(4 * stroke_, descent + 2 * stroke_);
}

void Pen::DrawCaption(const std::string& text, cv::Point corner, const cv::Scalar& colour) {
  const cv::Rect area = cv::Rect(corner, CaptionSize(text)) & cv::Rect({}, canvas_.size());
  if (area.empty()) return;
  const cv::Mat ground = canvas_(area);
  cv::addWeighted(ground, 0.35, cv::Mat(area.size(), ground.type(), colour), 0.65, 0, ground);
  const int ascent = cv::getTextSize(text, kFont, kFontScale * stroke_, stroke_, nullptr).height;
  cv::putText(canvas_, text, corner + cv::Point(2 * stroke_, ascent + 2 * stroke_), kFont,
              kFontScale * stroke_, cv::Scalar(), stroke_, cv::LINE_AA);
}

}  // namespace pictures
