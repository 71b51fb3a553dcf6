#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "src/gpu/layer_queue.hpp"
#include "src/onnx/boxes.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::detection_output {
namespace {

using Code = internal::PriorCoding::Code;

Code ReadCode(const Params& params) {
  // The first name only stands for 0, and reads well in the list of what is allowed.
  const Code code =
      params.choice("code_type", {"1 to 3", "CORNER", "CENTER_SIZE", "CORNER_SIZE"}, Code::kCorner);
  CheckAtLeast(params, "code_type", static_cast<int>(code), 1);
  return code;
}

/// SSD's last layer. From each prior box's predicted offsets and class scores it makes rows of
/// picture, class, score, left, top, right, bottom: by picture, then class, then falling score.
class DetectionOutput final : public Builtin, public onnx::Exportable {
 public:
  explicit DetectionOutput(const Params& layer) {
    const Params params = layer.block("detection_output_param");
    share_location_ = params.get("share_location", true);
    background_ = params.get("background_label_id", 0);
    coding_.code = ReadCode(params);
    coding_.variance_encoded = params.get("variance_encoded_in_target", false);
    coding_.clip = params.get("clip", false);  // OpenCV's addition.
    least_score_ = params.get("confidence_threshold", std::numeric_limits<float>::lowest());
    keep_top_k_ = params.get("keep_top_k", -1);
    const Params nms = params.block("nms_param");
    overlap_.threshold = ReadOverlap(nms, "nms_threshold", 0.3F);
    top_k_ = nms.get("top_k", -1);
    const float eta = overlap_.decay = ReadPositive(nms, "eta", 1);
    if (eta > 1) nms.Fail("eta", fmt::format(R"("eta" must be at most 1, not {})", eta));
    if (nms.get("soft_nms", false)) nms.Fail("soft_nms", "soft suppression is not supported");
    nms.Ignore({"theta"});  // DeepDetect's, for that.
    classes_ = ReadAtLeast(params, "num_classes", 1);
    params.Ignore({"save_output_param", "visualize", "visualize_threshold", "save_file"});
    layer.Ignore({"transform_param"});
  }

  /// A fourth bottom is the picture that SSD would draw on.
  Arity arity() const override { return {.min_bottoms = 3, .max_bottoms = 4}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& priors = *bottom[2];
    if (priors.num_axes() < 3 || priors.count() == 0 || priors.count(2) % 4 != 0 ||
        priors.shape(1) < (coding_.variance_encoded ? 1 : 2)) {
      throw Error(fmt::format("the prior boxes must have shape 1x2x(4 for each box), not {}",
                              Dimensions(priors.shape())));
    }
    priors_ = priors.count(2) / 4;
    pictures_ = bottom[0]->shape(0);
    CheckPredictions(*bottom[0], "offsets", 4 * boxes_per_prior());
    CheckPredictions(*bottom[1], "scores", classes_);
    top[0]->Reshape(1, 1, 1, kRow);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    rows_.clear();
    for (int picture = 0; picture < pictures_; ++picture) {
      FindCandidates(bottom[1]->cpu_data() + picture * priors_ * classes_);
      Suppress(bottom[0]->cpu_data() + picture * priors_ * boxes_per_prior() * 4,
               bottom[2]->cpu_data());
      AddRows(picture);
    }
    if (rows_.empty()) return GiveNothing(*top[0]);
    top[0]->Reshape(1, 1, internal::CheckedLength(std::ssize(rows_) / kRow), kRow);
    std::ranges::copy(rows_, top[0]->mutable_cpu_data());
  }

  /// There is a list for each picture and class. Only their lengths come back to the host.
  bool Enqueue(Bottoms bottom, Tops top, gpu::LayerQueue& queue) override {
    const int lists = pictures_ * classes_;
    const int candidates = Limited(static_cast<int>(priors_), top_k_);
    const int most = Limited(candidates, keep_top_k_);
    if (lists == 0 || most == 0) {
      GiveNothing(*top[0]);
      return true;
    }
    const gpu::SelectKernel selection =
        queue.Select({.count = lists,
                      .length = static_cast<int>(priors_),
                      .interleaved = gpu::Divisor(classes_),
                      .most = candidates,
                      .rule = gpu::SelectKernel::Rule::kAboveThreshold,
                      .scores = bottom[1]->gpu_data(),
                      .threshold = least_score_,
                      .skipped = background_});
    Box* boxes = queue.Scratch<Box>(std::size_t{1} * lists * candidates);
    queue.Launch(gpu::PriorBoxesKernel{lists * candidates, selection, coding_, share_location_,
                                       bottom[0]->gpu_data(), bottom[2]->gpu_data(), boxes});
    const gpu::SuppressKernel suppression =
        queue.Suppress({lists, candidates, most, overlap_, /*margin=*/0, boxes, selection.found});
    if (keep_top_k_ > 0 && keep_top_k_ < classes_ * most)
      EnqueueKeepBest(queue, selection, suppression);

    const std::vector<int> first_rows = queue.FirstRows(suppression);
    if (first_rows.back() == 0) {
      GiveNothing(*top[0]);
      return true;
    }
    top[0]->Reshape(1, 1, first_rows.back(), kRow);
    queue.Launch(gpu::RowsKernel{lists * most, selection, suppression,
                                 queue.Upload<int>(first_rows),
                                 /*labelled=*/true, gpu::LayerQueue::Output(*top[0])});
    return true;
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    if (!share_location_) throw plan::NoSuchForm(R"(it has "share_location: false")");
    if (overlap_.decay != 1 && overlap_.threshold > 0.5F)
      throw plan::NoSuchForm(R"(it has an "eta" below 1)");
    if (top_k_ == 0 || keep_top_k_ == 0 || (classes_ == 1 && background_ == 0))
      throw plan::NoSuchForm("it can find nothing");
    const onnx::Value offsets = onnx.Use(bottom[0]);
    const onnx::Value scores = onnx.Use(bottom[1]);
    const onnx::Value rows =
        DetectionRows(offsets, scores, onnx.Use(bottom[2]), classes_, background_, coding_,
                      {least_score_, top_k_, overlap_.threshold, keep_top_k_});
    top[0] = onnx.Result(rows, {1, 1, onnx.OpenRows(), kRow});
  }

 private:
  static constexpr int kRow = 7;

  struct Detection {
    int label;
    float score;
    Box box;
  };

  std::ptrdiff_t boxes_per_prior() const { return share_location_ ? 1 : classes_; }

  void CheckPredictions(const Blob& blob, const char* what, std::ptrdiff_t each) const {
    if (blob.num_axes() < 2 || blob.shape(0) != pictures_ || blob.count(1) != priors_ * each) {
      throw Error(
          fmt::format("the {} must have shape {}x{} ({} for each of {} prior boxes), not {}", what,
                      pictures_, priors_ * each, each, priors_, Dimensions(blob.shape())));
    }
  }

  void FindCandidates(const float* scores) {
    candidates_.resize(classes_);
    for (auto& list : candidates_) list.clear();
    for (int prior = 0; prior < priors_; ++prior) {
      for (int label = 0; label < classes_; ++label) {
        const float score = *scores++;
        if (score > least_score_ && label != background_)
          candidates_[label].push_back({score, prior});
      }
    }
  }

  void Suppress(const float* offsets, const float* priors) {
    detections_.clear();
    for (int label = 0; label < classes_; ++label) {
      KeepBest(candidates_[label], top_k_);
      suppressor_.Restart(overlap_);
      for (const auto [score, prior] : candidates_[label]) {
        if (suppressor_.kept() == keep_top_k_) break;  // No later one could be among the best.
        const std::ptrdiff_t index = prior * boxes_per_prior() + (share_location_ ? 0 : label);
        const Box box = coding_.Decode(offsets + 4 * index, priors + std::ptrdiff_t{4} * prior,
                                       static_cast<int>(4 * priors_));
        if (suppressor_.Admit(box)) detections_.push_back({label, score, box});
      }
    }
  }

  void AddRows(int picture) {
    best_.clear();
    for (int i = 0; i < std::ssize(detections_); ++i) best_.push_back({detections_[i].score, i});
    KeepBest(best_, keep_top_k_);
    std::ranges::sort(best_, {}, &Candidate::index);
    for (const Candidate& chosen : best_) {
      const auto& [label, score, box] = detections_[chosen.index];
      rows_.insert(rows_.end(), {static_cast<float>(picture), static_cast<float>(label), score,
                                 box.left, box.top, box.right, box.bottom});
    }
  }

  /// SSD's sign that nothing was found: a row for each picture, with -1 for all else.
  void GiveNothing(Blob& top) const {
    top.Reshape(1, 1, pictures_, kRow);
    const std::span rows = top.mutable_cpu_span();
    std::ranges::fill(rows, -1.0F);
    for (int picture = 0; picture < pictures_; ++picture)
      rows[std::size_t{kRow} * picture] = static_cast<float>(picture);
  }

  void EnqueueKeepBest(gpu::LayerQueue& queue, const gpu::SelectKernel& selection,
                       const gpu::SuppressKernel& suppression) const {
    const int count = suppression.count * suppression.most;
    auto* scores = queue.Scratch<float>(count);
    queue.Launch(gpu::KeptScoresKernel{count, selection, suppression, scores});
    const gpu::SelectKernel best = queue.Select({.count = pictures_,
                                                 .length = classes_ * suppression.most,
                                                 .most = keep_top_k_,
                                                 .scores = scores});
    queue.Launch(gpu::KeepBestKernel{suppression.count, classes_, best, suppression});
  }

  int classes_;
  bool share_location_;
  int background_;
  internal::PriorCoding coding_;
  float least_score_;
  int keep_top_k_;
  internal::OverlapLimit overlap_;
  int top_k_;
  int pictures_ = 0;
  std::ptrdiff_t priors_ = 0;

  // Kept for their memory.
  std::vector<std::vector<Candidate>> candidates_;  // For each class.
  Suppressor suppressor_;
  std::vector<Detection> detections_;
  std::vector<Candidate> best_;
  std::vector<float> rows_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<DetectionOutput>("DetectionOutput"); }

}  // namespace infer::layers::detection_output
