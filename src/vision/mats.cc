#include "src/vision/mats.hpp"

#include <array>
#include <opencv2/imgproc.hpp>

#include "src/vision/pixel_format.hpp"

namespace infer::vision {

std::vector<Size> SizesOf(std::span<const cv::Size> sizes) {
  std::vector<Size> converted;
  std::ranges::transform(sizes, std::back_inserter(converted), SizeOf);
  return converted;
}

Rasters::Rasters(std::span<const cv::Mat> pictures) {
  for (const cv::Mat& picture : pictures) {
    const cv::Mat& kept =
        continuous_.emplace_back(picture.isContinuous() ? picture : picture.clone());
    const bool is_raster = !kept.empty() && kept.dims == 2 && kept.depth() == CV_8U;
    views_.push_back(is_raster ? Raster{SizeOf(kept.size()), kept.channels(), kept.data}
                               : Raster{});
  }
}

cv::Mat Resized(const cv::Mat& picture, Size size, Interpolation interpolation) {
  constexpr std::array kMethods = {cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA,
                                   cv::INTER_NEAREST};
  cv::Mat resized;
  cv::resize(picture, resized, CvSize(size), 0, 0,
             kMethods.at(static_cast<std::size_t>(interpolation)));
  return resized;
}

cv::Mat Fit(const Recipe& recipe, const cv::Mat& picture) {
  const cv::Mat plain = ToEightBit(picture, recipe.channels);
  const Placement placement = recipe.Place(SizeOf(plain.size()));
  cv::Mat scaled = Resized(plain, placement.scaled, recipe.settings.interpolation);
  if (placement.scaled == placement.input.size) return scaled;
  cv::Mat fitted(CvSize(placement.input.size), scaled.type());
  CopyWindow({placement.scaled, recipe.channels, scaled.data}, placement.input, kBorderGrey,
             fitted.data);
  return fitted;
}

cv::Rect2d FitRegion(const Recipe& recipe, cv::Size picture) {
  const Placement placement = recipe.Place(SizeOf(picture));
  const auto [height, width] = placement.input.size;
  return {cv::Point2d(placement.PictureX(0), placement.PictureY(0)),
          cv::Point2d(placement.PictureX(width), placement.PictureY(height))};
}

}  // namespace infer::vision
