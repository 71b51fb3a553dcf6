#include "infer/detector.hpp"

#include <utility>

#include "src/vision/mats.hpp"
#include "src/vision/shared/detection.hpp"

namespace infer {
namespace {

Detection ToDetection(const vision::Object& object) {
  const auto [left, top, right, bottom] = object.box;
  Detection detection{
      object.index, object.score, object.label, {left, top, right - left, bottom - top}};
  for (const auto& [x, y] : object.landmarks) detection.landmarks.emplace_back(x, y);
  return detection;
}

}  // namespace

// A nested class would otherwise be exported along with its owner.
struct __attribute__((visibility("hidden"))) Detector::State {
  Net net;
  vision::ObjectDetection task;
};

Detector::Detector(Net net, const DetectorOptions& options) {
  auto task = vision::ObjectDetection::For(net, options);
  state_ = std::make_unique<State>(State{std::move(net), std::move(task)});
}

Detector::Detector(std::unique_ptr<State> state) : state_(std::move(state)) {}
Detector::Detector(Detector&& other) noexcept = default;
Detector& Detector::operator=(Detector&& other) noexcept = default;
Detector::~Detector() = default;

Detector Detector::Clone() const {
  return Detector(std::make_unique<State>(State{state_->net.Clone(), state_->task}));
}

cv::Mat Detector::Fit(const cv::Mat& picture) const {
  return vision::Fit(state_->task.runner.recipe(), picture);
}

std::vector<Detection> Detector::Detect(const cv::Mat& picture) {
  return std::move(DetectBatch({&picture, 1})[0]);
}

std::vector<std::vector<Detection>> Detector::DetectBatch(std::span<const cv::Mat> pictures) {
  return vision::FitInBatches(*this, pictures, [&](const auto& fitted, const auto& sizes) {
    return DetectFitted(fitted, sizes);
  });
}

std::vector<std::vector<Detection>> Detector::DetectFitted(std::span<const cv::Mat> fitted,
                                                           std::span<const cv::Size> sizes) {
  std::vector<std::vector<Detection>> found;
  for (const std::vector<vision::Object>& objects :
       state_->task.Detect(net(), vision::Rasters(fitted).views(), vision::SizesOf(sizes))) {
    std::ranges::transform(objects, std::back_inserter(found.emplace_back()), ToDetection);
  }
  return found;
}

std::string Detector::Describe() const {
  return state_->task.Describe() + ", on " + net().device().name();
}

const std::vector<std::string>& Detector::labels() const { return state_->task.labels.names; }
const std::vector<std::string>& Detector::warnings() const { return state_->task.labels.warnings; }
int Detector::batch_size() const { return state_->task.runner.batch_size(); }
Net& Detector::net() { return state_->net; }
const Net& Detector::net() const { return state_->net; }

}  // namespace infer
