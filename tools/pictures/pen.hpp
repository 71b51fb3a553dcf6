#pragma once

#include <opencv2/core.hpp>
#include <string>

namespace pictures {

/// A class's blue, green and red. All are light enough for black text.
cv::Scalar ColourOf(int index);

/// Draws on a picture. Strokes grow with it, so that they look alike once it is shrunk to a screen.
class Pen {
 public:
  explicit Pen(cv::Mat canvas);

  int stroke() const { return stroke_; }
  cv::Size CaptionSize(const std::string& text) const;

  /// Black text on a ground of `colour`. It is translucent, since it may lie over what matters.
  void DrawCaption(const std::string& text, cv::Point corner, const cv::Scalar& colour);

 private:
  cv::Mat canvas_;
  int stroke_;
};

}  // namespace pictures
