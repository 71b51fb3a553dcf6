#include "tools/detect/drawing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <ranges>

#include "tools/pictures/pen.hpp"

namespace detect {

cv::Rect InWholePixels(const cv::Rect2d& box) { return {cv::Point(box.tl()), cv::Point(box.br())}; }

void Draw(cv::Mat& canvas, std::span<const infer::Detection> found) {
  pictures::Pen pen(canvas);
  // Captions cover boxes, and the best comes out on top.
  for (const infer::Detection& detection : std::views::reverse(found)) {
    const cv::Scalar colour = pictures::ColourOf(detection.index);
    cv::rectangle(canvas, InWholePixels(detection.box), colour, 2 * pen.stroke());
    for (const cv::Point2d& point : detection.landmarks) {
      if (point.inside(cv::Rect2d({}, canvas.size())))
        cv::circle(canvas, point, 2 * pen.stroke(), colour, cv::FILLED, cv::LINE_AA);
    }
  }
  for (const infer::Detection& detection : std::views::reverse(found)) {
    const std::string text = fmt::format("{} {:.2f}", detection.label, detection.score);
    const cv::Size size = pen.CaptionSize(text);
    const cv::Rect box = InWholePixels(detection.box);
    // Above the box, or wherever nearby it stays inside the picture.
    const cv::Point corner(std::max(0, std::min(box.x, canvas.cols - size.width)),
                           std::max(0, box.y - size.height));
    pen.DrawCaption(text, corner, pictures::ColourOf(detection.index));
  }
}

}  // namespace detect
