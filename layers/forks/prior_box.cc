#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::prior_box {
namespace {

struct Pair {
  float x;
  float y;
};

/// Whether a pair is given as `h` and `w`, rather than as `both` or not at all.
bool IsGivenApart(const Params& params, const char* both, const char* h, const char* w) {
  if (params.has(h) != params.has(w)) {
    params.Fail(params.has(h) ? h : w, fmt::format(R"("{}" and "{}" go together)", h, w));
  }
  if (params.has(h) && params.has(both)) {
    params.Fail(both, fmt::format(R"("{}" and "{}" cannot be combined)", both, h));
  }
  return params.has(h);
}

std::optional<Pair> ReadPair(const Params& params, const char* both, const char* h, const char* w) {
  if (!IsGivenApart(params, both, h, w)) h = w = both;
  if (!params.has(h)) return std::nullopt;
  return Pair{ReadPositive(params, w, 1), ReadPositive(params, h, 1)};
}

/// Where the boxes' centres lie within a cell. Several are OpenCV's extension, for TextBoxes.
std::vector<Pair> ReadOffsets(const Params& params) {
  if (!IsGivenApart(params, "offset", "offset_h", "offset_w")) {
    const float offset = params.get("offset", 0.5F);
    return {{offset, offset}};
  }
  const auto xs = params.list<float>("offset_w");
  const auto ys = params.list<float>("offset_h");
  if (xs.size() != ys.size()) params.Fail("offset_w", R"(each "offset_h" needs one "offset_w")");
  std::vector<Pair> offsets(xs.size());
  std::ranges::transform(xs, ys, offsets.begin(), [](float x, float y) { return Pair{x, y}; });
  return offsets;
}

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

/// The boxes' widths and heights in pixels.
std::vector<Pair> ReadSizes(const Params& params) {
  const std::vector<float> least = ReadPositives(params, "min_size");
  const std::vector<float> most = ReadPositives(params, "max_size");
  const std::vector<float> ratios = ReadRatios(params);
  if (least.empty()) params.Fail("min_size", R"("min_size" is required)");
  if (!most.empty() && !std::ranges::equal(most, least, std::ranges::greater())) {
    params.Fail("max_size", R"(give no "max_size", or a greater one for each "min_size")");
  }
  std::vector<Pair> sizes;
  for (std::size_t i = 0; i < least.size(); ++i) {
    // SSD drops the sizes' fractions, and its models were trained so.
    const float side = std::trunc(least[i]);
    sizes.push_back({side, side});
    if (!most.empty()) {
      const float between = std::sqrt(side * std::trunc(most[i]));
      sizes.push_back({between, between});
    }
    for (const float ratio : ratios)
      sizes.push_back({side * std::sqrt(ratio), side / std::sqrt(ratio)});
  }
  return sizes;
}

/// SSD's default boxes for each cell of a map (the first bottom), as fractions of the picture (the
/// second). The top's first channel holds their corners, and its second their variances.
class PriorBox final : public Lowered {
 public:
  explicit PriorBox(const Params& layer) {
    const Params params = layer.block("prior_box_param");
    given_picture_ = ReadPair(params, "img_size", "img_h", "img_w");
    given_step_ = ReadPair(params, "step", "step_h", "step_w");
    offsets_ = ReadOffsets(params);
    clip_ = params.get("clip", false);
    variances_ = ReadPositives(params, "variance", {0.1F});
    if (variances_.size() != 1 && variances_.size() != 4) {
      params.Fail("variance",
                  fmt::format(R"("variance" takes 1 or 4 values, not {})", variances_.size()));
    }
    sizes_ = ReadSizes(params);
  }

  Arity arity() const override { return {.min_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    rows_ = bottom[0]->height();
    columns_ = bottom[0]->width();
    picture_ = given_picture_.value_or(
        Pair{static_cast<float>(bottom[1]->width()), static_cast<float>(bottom[1]->height())});
    if (rows_ == 0 || columns_ == 0 || picture_.x == 0 || picture_.y == 0) {
      throw Error(fmt::format("the map ({}) and the picture ({}) must both have pixels",
                              Dimensions(bottom[0]->shape()), Dimensions(bottom[1]->shape())));
    }
    const int cells = internal::CheckedLength(std::int64_t{rows_} * columns_);
    const int each = internal::CheckedLength(4 * std::ssize(sizes_) * std::ssize(offsets_));
    top[0]->Reshape({1, 2, internal::CheckedLength(std::int64_t{cells} * each)});
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops top) override {
    std::ranges::copy(Boxes(), top[0]->mutable_cpu_data());
  }

  void Lower(Ops& ops, BottomTensors /*bottom*/, TopTensors top) const override {
    top[0] = plan::Builder::Of(ops).Literal(top[0].shape(), Boxes());
  }

 private:
  /// The top's values, for the shapes of the last Reshape.
  std::vector<float> Boxes() const {
    const Pair step = given_step_.value_or(Pair{picture_.x / columns_, picture_.y / rows_});
    std::vector<float> values;
    values.reserve(8 * sizes_.size() * offsets_.size() * rows_ * columns_);
    for (int row = 0; row < rows_; ++row) {
      for (int column = 0; column < columns_; ++column) {
        for (const Pair& size : sizes_) {
          for (const Pair& offset : offsets_) {
            Box box = Box::Around((column + offset.x) * step.x / picture_.x,
                                  (row + offset.y) * step.y / picture_.y, size.x / picture_.x,
                                  size.y / picture_.y);
            if (clip_) box = box.Clipped(1, 1);
            values.insert(values.end(), {box.left, box.top, box.right, box.bottom});
          }
        }
      }
    }
    const std::size_t corners = values.size();
    values.resize(2 * corners);
    for (std::size_t i = 0; i < corners; ++i)
      values[corners + i] = variances_[i % variances_.size()];
    return values;
  }

  std::optional<Pair> given_picture_;
  std::optional<Pair> given_step_;
  std::vector<Pair> offsets_;
  bool clip_;
  std::vector<float> variances_;
  std::vector<Pair> sizes_;
  int rows_ = 0;
  int columns_ = 0;
  Pair picture_{};
};

}  // namespace

void Register(Registry& registry) { registry.Add<PriorBox>("PriorBox"); }

}  // namespace infer::layers::prior_box
