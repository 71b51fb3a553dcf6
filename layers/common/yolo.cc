#include "layers/common/yolo.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "layers/common/fields.hpp"

namespace infer::layers {

namespace {

constexpr int kRow = 7;

}  // namespace

YoloOutput::YoloOutput(const Params& params, int anchors)
    : classes_(ReadAtLeast(params, "num_classes", 1)),
      anchors_(ReadAtLeast(params, "num_box", 1, anchors)),
      least_score_(params.get("confidence_threshold", 0.01F)),
      overlap_(ReadOverlap(params, "nms_threshold", 0.45F)),
      biases_(ReadPositives(params, "biases")) {}

void YoloOutput::Reshape(Bottoms bottom, Tops top) {
  const std::int64_t channels = anchors_ * (std::int64_t{5} + classes_);
  for (const Blob* map : bottom.first(CountMaps(bottom))) {
    RequireFourAxes(*map);
    if (map->channels() == channels && map->num() == bottom[0]->num()) continue;
    throw Error(fmt::format(
        "each map must have {} pictures and {} channels (5 + {} classes for each of {} anchors), "
        "but one has shape {}",
        bottom[0]->num(), channels, classes_, anchors_, Dimensions(map->shape())));
  }
  top[0]->Reshape(1, 1, 1, kRow);
}

void YoloOutput::Forward_cpu(Bottoms bottom, Tops top) {
  rows_.clear();
  const int pictures = bottom[0]->num();
  for (int picture = 0; picture < pictures; ++picture) {
    candidates_.clear();
    detections_.clear();
    for (std::size_t map = 0; map < CountMaps(bottom); ++map)
      FindCandidates(*bottom[map], map, picture);
    KeepBest(candidates_, -1);
    // These layers drop a box at the threshold too.
    suppressor_.Restart({std::nextafter(overlap_, -1.0F)});
    for (const auto [score, index] : candidates_) {
      const auto& [box, label] = detections_[index];
      if (!suppressor_.Admit(box)) continue;
      rows_.insert(rows_.end(), {static_cast<float>(picture), static_cast<float>(label + 1), score,
                                 box.left, box.top, box.right, box.bottom});
    }
  }
  if (rows_.empty()) {
    for (int picture = 0; picture < pictures; ++picture)
      rows_.insert(rows_.end(), {static_cast<float>(picture), -1, -1, -1, -1, -1, -1});
  }
  top[0]->Reshape(1, 1, internal::CheckedLength(std::ssize(rows_) / kRow), kRow);
  std::ranges::copy(rows_, top[0]->mutable_cpu_data());
}

void YoloOutput::FindCandidates(const Blob& blob, std::size_t map, std::ptrdiff_t picture) {
  const int width = blob.width();
  const int height = blob.height();
  const std::ptrdiff_t cells = blob.count(2);
  const float* values = blob.cpu_data() + picture * blob.count(1);
  for (int anchor = 0; anchor < anchors_; ++anchor, values += (5 + classes_) * cells) {
    const Size size = AnchorSize(map, anchor);
    for (int cell = 0; cell < cells; ++cell) {
      const Prediction p{values + cell, cells};
      if (!(p.objectness() >= least_score_)) continue;  // No score is higher than that.
      const std::size_t first = candidates_.size();
      Classify(p, candidates_);
      const auto [row, column] = std::pair(cell / width, cell % width);
      const Box box =
          Box::Around((column + Sigmoid(p[0])) / width, (row + Sigmoid(p[1])) / height,
                      std::exp(p[2]) * size.width / width, std::exp(p[3]) * size.height / height);
      for (Candidate& candidate : std::span(candidates_).subspan(first)) {
        detections_.push_back({box, candidate.index});
        candidate.index = static_cast<int>(detections_.size()) - 1;
      }
    }
  }
}

}  // namespace infer::layers
