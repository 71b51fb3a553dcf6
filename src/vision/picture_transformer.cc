#include "infer/picture_transformer.hpp"

#include <utility>

#include "src/vision/mats.hpp"
#include "src/vision/pixel_format.hpp"
#include "src/vision/shared/transformation.hpp"

namespace infer {

// A nested class would otherwise be exported along with its owner.
struct __attribute__((visibility("hidden"))) PictureTransformer::State {
  Net net;
  vision::Transformation task;
};

PictureTransformer::PictureTransformer(Net net, const PictureTransformerOptions& options) {
  auto task = vision::Transformation::For(net, options);
  state_ = std::make_unique<State>(State{std::move(net), std::move(task)});
}

PictureTransformer::PictureTransformer(std::unique_ptr<State> state) : state_(std::move(state)) {}
PictureTransformer::PictureTransformer(PictureTransformer&& other) noexcept = default;
PictureTransformer& PictureTransformer::operator=(PictureTransformer&& other) noexcept = default;
PictureTransformer::~PictureTransformer() = default;

PictureTransformer PictureTransformer::Clone() const {
  return PictureTransformer(std::make_unique<State>(State{state_->net.Clone(), state_->task}));
}

cv::Mat PictureTransformer::Transform(const cv::Mat& picture,
                                      const std::function<void(double)>& progress) {
  const vision::Transformation& task = state_->task;
  const cv::Mat plain = vision::ToEightBit(picture, task.recipe.channels);
  const auto [input_size, result_size] = task.SizesFor(vision::SizeOf(plain.size()));
  const cv::Mat input = vision::Resized(plain, input_size, task.recipe.settings.interpolation);
  cv::Mat result =
      task.keeps_colour
          ? vision::Resized(vision::ToEightBit(picture, 3), result_size, Interpolation::kCubic)
          : cv::Mat(vision::CvSize(result_size), CV_8UC(task.result_channels()));
  task.Transform(net(), {input_size, input.channels(), input.data}, result.data, progress);
  return result;
}

std::string PictureTransformer::Describe() const {
  return state_->task.Describe() + ", on " + net().device().name();
}

const std::vector<std::string>& PictureTransformer::warnings() const {
  return state_->task.warnings;
}
Net& PictureTransformer::net() { return state_->net; }
const Net& PictureTransformer::net() const { return state_->net; }

}  // namespace infer
