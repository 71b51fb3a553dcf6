#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "layers/common/fields.hpp"
#include "layers/common/priors.hpp"

namespace infer::layers::prior_box {
namespace {

/// The ratios of width to height other than 1, without repeats.
std::vector<float> ReadRatios(const Params& params) {
  const bool flip = params.get("flip", true);
  std::vector<float> ratios;
  for (const float ratio : ReadPositives(params, "aspect_ratio")) {
    const auto same = [ratio](float other) { return std::abs(ratio - other) < 1e-6F; };
    if (same(1) || std::ranges::any_of(ratios, same)) continue;
    ratios.push_back(ratio);
    if (flip) ratios.push_back(1 / ratio);
  }
  return ratios;
}

/// SSD's default boxes: for each `min_size` a square, a larger square if there is a `max_size`, and
/// a box for each aspect ratio. With `denser_prior_boxes`, and in TextBoxes, each comes twice.
class PriorBox final : public Priors {
 public:
  explicit PriorBox(const Params& layer) : Priors(layer.block("prior_box_param")) {
    const Params params = layer.block("prior_box_param");
    least_ = ReadPositives(params, "min_size");
    most_ = ReadPositives(params, "max_size");
    ratios_ = ReadRatios(params);
    denser_ = params.get("denser_prior_boxes", false);
    if (least_.empty()) params.Fail("min_size", R"("min_size" is required)");
    if (!most_.empty() && !std::ranges::equal(most_, least_, std::ranges::greater())) {
      params.Fail("max_size", R"(give no "max_size", or a greater one for each "min_size")");
    }
  }

  void SetUp(Bottoms /*bottom*/) override {
    const bool text_boxes = fork() == CaffeFork::kTextBoxes;
    if (text_boxes) ClipUnlessToldOtherwise();
    if (text_boxes || fork() == CaffeFork::kFaceBoxes) NoteFollowsFork();
    const auto add = [&](float width, float height) {
      AddBoxes({width, height}, {}, denser_ || text_boxes);
    };
    // SSD has come to drop the sizes' fractions, and its models were trained so.
    const auto whole = [&](float size) { return text_boxes ? size : std::trunc(size); };
    for (std::size_t i = 0; i < least_.size(); ++i) {
      const float side = whole(least_[i]);
      if (fork() == CaffeFork::kFaceBoxes) {
        AddFaceSquares(side);
      } else {
        add(side, side);
      }
      if (!most_.empty()) {
        const float between = std::sqrt(side * whole(most_[i]));
        add(between, between);
      }
      for (const float ratio : ratios_) add(side * std::sqrt(ratio), side / std::sqrt(ratio));
    }
  }

 private:
  /// FaceBoxes tiles a cell with its small squares, a quarter of a side apart. All of its squares
  /// are one pixel smaller than their size.
  void AddFaceSquares(float side) {
    const int across = side == 32 ? 4 : side == 64 ? 2 : 1;
    const int first = -across / 2;
    for (int row = first; row < first + across; ++row) {
      for (int column = first; column < first + across; ++column)
        AddBoxes({side - 1, side - 1}, {column * side / 4, row * side / 4}, denser_);
    }
  }

  std::vector<float> least_;
  std::vector<float> most_;
  std::vector<float> ratios_;
  bool denser_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<PriorBox>("PriorBox"); }

}  // namespace infer::layers::prior_box
