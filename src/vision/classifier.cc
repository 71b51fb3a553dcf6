#include "infer/classifier.hpp"

#include <utility>

#include "src/vision/mats.hpp"
#include "src/vision/shared/classification.hpp"

namespace infer {

using Ranking = std::vector<Prediction>;

// A nested class would otherwise be exported along with its owner.
struct __attribute__((visibility("hidden"))) Classifier::State {
  Net net;
  vision::Classification task;
};

Classifier::Classifier(Net net, const ClassifierOptions& options) {
  auto task = vision::Classification::For(net, options);
  state_ = std::make_unique<State>(State{std::move(net), std::move(task)});
}

Classifier::Classifier(std::unique_ptr<State> state) : state_(std::move(state)) {}
Classifier::Classifier(Classifier&& other) noexcept = default;
Classifier& Classifier::operator=(Classifier&& other) noexcept = default;
Classifier::~Classifier() = default;

Classifier Classifier::Clone() const {
  return Classifier(std::make_unique<State>(State{state_->net.Clone(), state_->task}));
}

cv::Mat Classifier::Fit(const cv::Mat& picture) const {
  return vision::Fit(state_->task.runner.recipe(), picture);
}

Ranking Classifier::Classify(const cv::Mat& picture, int top) {
  return std::move(ClassifyBatch({&picture, 1}, top)[0]);
}

std::vector<Ranking> Classifier::ClassifyBatch(std::span<const cv::Mat> pictures, int top) {
  return vision::FitInBatches(*this, pictures, [&](const auto& fitted, const auto& /*sizes*/) {
    return ClassifyFitted(fitted, top);
  });
}

std::vector<Ranking> Classifier::ClassifyFitted(std::span<const cv::Mat> fitted, int top) {
  return state_->task.Classify(net(), vision::Rasters(fitted).views(), top);
}

std::vector<Features> Classifier::Extract(std::span<const cv::Mat> pictures,
                                          std::string_view blob) {
  return vision::FitInBatches(*this, pictures, [&](const auto& fitted, const auto& /*sizes*/) {
    return ExtractFitted(fitted, blob);
  });
}

std::vector<Features> Classifier::ExtractFitted(std::span<const cv::Mat> fitted,
                                                std::string_view blob) {
  return state_->task.Extract(net(), vision::Rasters(fitted).views(), std::string(blob));
}

cv::Rect2d Classifier::FitRegion(cv::Size picture) const {
  return vision::FitRegion(state_->task.runner.recipe(), picture);
}

int Classifier::num_classes() const { return static_cast<int>(labels().size()); }

std::string Classifier::Describe() const {
  return state_->task.Describe() + ", on " + net().device().name();
}

const std::vector<std::string>& Classifier::labels() const { return state_->task.labels.names; }
const std::vector<std::string>& Classifier::warnings() const {
  return state_->task.labels.warnings;
}
int Classifier::batch_size() const { return state_->task.runner.batch_size(); }
Net& Classifier::net() { return state_->net; }
const Net& Classifier::net() const { return state_->net; }

}  // namespace infer
