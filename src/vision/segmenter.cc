#include "infer/segmenter.hpp"

#include <utility>

#include "src/vision/mats.hpp"
#include "src/vision/shared/segmentation.hpp"

namespace infer {

static_assert(Segmentation::kUnseen == vision::kUnseenClass);

// A nested class would otherwise be exported along with its owner.
struct __attribute__((visibility("hidden"))) Segmenter::State {
  Net net;
  vision::PixelClassification task;
};

Segmenter::Segmenter(Net net, const SegmenterOptions& options) {
  auto task = vision::PixelClassification::For(net, options);
  state_ = std::make_unique<State>(State{std::move(net), std::move(task)});
}

Segmenter::Segmenter(std::unique_ptr<State> state) : state_(std::move(state)) {}
Segmenter::Segmenter(Segmenter&& other) noexcept = default;
Segmenter& Segmenter::operator=(Segmenter&& other) noexcept = default;
Segmenter::~Segmenter() = default;

Segmenter Segmenter::Clone() const {
  return Segmenter(std::make_unique<State>(State{state_->net.Clone(), state_->task}));
}

cv::Mat Segmenter::Fit(const cv::Mat& picture) const {
  return vision::Fit(state_->task.runner.recipe(), picture);
}

Segmentation Segmenter::Segment(const cv::Mat& picture) {
  return std::move(SegmentBatch({&picture, 1})[0]);
}

std::vector<Segmentation> Segmenter::SegmentBatch(std::span<const cv::Mat> pictures) {
  return vision::FitInBatches(*this, pictures, [&](const auto& fitted, const auto& sizes) {
    return SegmentFitted(fitted, sizes);
  });
}

std::vector<Segmentation> Segmenter::SegmentFitted(std::span<const cv::Mat> fitted,
                                                   std::span<const cv::Size> sizes) {
  std::vector<Segmentation> results(sizes.size());
  std::vector<std::uint16_t*> maps(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].empty()) continue;  // The task refuses it.
    results[i].classes.create(sizes[i], CV_16U);
    maps[i] = results[i].classes.ptr<std::uint16_t>();
  }
  auto shares =
      state_->task.Segment(net(), vision::Rasters(fitted).views(), vision::SizesOf(sizes), maps);
  for (std::size_t i = 0; i < results.size(); ++i) results[i].shares = std::move(shares[i]);
  return results;
}

std::string Segmenter::Describe() const {
  return state_->task.Describe() + ", on " + net().device().name();
}

const std::vector<std::string>& Segmenter::labels() const { return state_->task.labels.names; }
const std::vector<std::string>& Segmenter::warnings() const { return state_->task.labels.warnings; }
int Segmenter::batch_size() const { return state_->task.runner.batch_size(); }
Net& Segmenter::net() { return state_->net; }
const Net& Segmenter::net() const { return state_->net; }

}  // namespace infer
