#include "src/vision/preprocessor.hpp"

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "src/vision/pixel_format.hpp"

namespace infer::vision {
namespace {

Size SizeOf(cv::Size size) { return {size.height, size.width}; }

}  // namespace

cv::Size Preprocessor::SizeBeforeCrop(cv::Size picture) const {
  const Size scaled = recipe_.SizeBeforeCrop(SizeOf(picture));
  return {scaled.width, scaled.height};
}

cv::Rect Preprocessor::CentreCrop(cv::Size scaled) const {
  const Size margins = recipe_.Margins(SizeOf(scaled));
  return {margins.width, margins.height, recipe_.size.width, recipe_.size.height};
}

cv::Mat Preprocessor::Fit(const cv::Mat& picture) const {
  constexpr std::array kMethods = {cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_AREA};
  const cv::Mat plain = ToEightBit(picture, recipe_.channels);
  cv::Mat scaled;
  cv::resize(plain, scaled, SizeBeforeCrop(plain.size()), 0, 0,
             kMethods.at(static_cast<std::size_t>(recipe_.settings.interpolation)));
  if (SizeOf(scaled.size()) == recipe_.size) return scaled;
  return scaled(CentreCrop(scaled.size())).clone();  // A view would keep the margins alive.
}

cv::Rect2d Preprocessor::FitRegion(cv::Size picture) const {
  if (picture.empty()) throw Error(fmt::format("a picture of {} is empty", SizeOf(picture).Text()));
  const cv::Size scaled = SizeBeforeCrop(picture);
  const cv::Rect2d crop = CentreCrop(scaled);
  return {crop.x * picture.width / scaled.width, crop.y * picture.height / scaled.height,
          crop.width * picture.width / scaled.width, crop.height * picture.height / scaled.height};
}

void Preprocessor::Write(std::span<const cv::Mat> fitted, Net& net) const {
  const int channels = recipe_.channels;
  std::vector<cv::Mat> continuous;
  std::vector<std::span<const std::uint8_t>> pictures;
  for (const cv::Mat& picture : fitted) {
    if (picture.dims != 2 || SizeOf(picture.size()) != recipe_.size ||
        picture.type() != CV_8UC(channels)) {
      throw Error(fmt::format("a fitted picture is {} with {} 8-bit channels; pass it through Fit",
                              recipe_.size.Text(), channels));
    }
    continuous.push_back(picture.isContinuous() ? picture : picture.clone());
    pictures.emplace_back(continuous.back().data, picture.total() * channels);
  }
  recipe_.Write(std::move(pictures), net);
}

}  // namespace infer::vision
