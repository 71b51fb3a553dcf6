#include "infer/picture.hpp"
#include "src/vision/mats.hpp"

namespace infer {

Preprocessor::Preprocessor(const Net& net, const Preprocessing& settings)
    : recipe_(std::make_shared<vision::Recipe>(vision::Recipe::For(net, settings))) {}

cv::Mat Preprocessor::Fit(const cv::Mat& picture) const { return vision::Fit(*recipe_, picture); }

cv::Rect2d Preprocessor::FitRegion(cv::Size picture) const {
  return vision::FitRegion(*recipe_, picture);
}

void Preprocessor::Write(std::span<const cv::Mat> fitted, Net& net) const {
  recipe_->Write(vision::Rasters(fitted).views(), net);
}

std::string Preprocessor::Describe() const { return recipe_->Describe(); }

}  // namespace infer
