#include "layers/common/priors.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "layers/common/boxes.hpp"
#include "layers/common/fields.hpp"
#include "src/core/limits.hpp"
#include "src/onnx/boxes.hpp"

namespace infer::layers {

namespace {

using Pair = Priors::Pair;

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

std::optional<Pair> ReadPositivePair(const Params& params, const char* both, const char* h,
                                     const char* w) {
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
  if (xs.size() > limits::kBoxVariants)
    params.Fail("offset_w",
                fmt::format(R"("offset_w" exceeds the limit of {} values)", limits::kBoxVariants));
  std::vector<Pair> offsets(xs.size());
  std::ranges::transform(xs, ys, offsets.begin(), [](float x, float y) { return Pair{x, y}; });
  return offsets;
}

}  // namespace

Priors::Priors(const Params& params)
    : given_picture_(ReadPositivePair(params, "img_size", "img_h", "img_w")),
      given_step_(ReadPositivePair(params, "step", "step_h", "step_w")),
      offsets_(ReadOffsets(params)),
      clip_(params.find<bool>("clip")),
      variances_(ReadPositives(params, "variance", {0.1F})) {
  if (variances_.size() != 1 && variances_.size() != 4) {
    params.Fail("variance",
                fmt::format(R"("variance" takes 1 or 4 values, not {})", variances_.size()));
  }
}

void Priors::AddBoxes(Pair size, Pair shift, bool and_lower) {
  for (const Pair& offset : offsets_) {
    priors_.push_back({size, offset, shift});
    if (and_lower) priors_.push_back({size, {offset.x, 1}, shift});
  }
}

void Priors::Reshape(Bottoms bottom, Tops top) {
  rows_ = bottom[0]->height();
  columns_ = bottom[0]->width();
  picture_ = given_picture_.value_or(
      Pair{static_cast<float>(bottom[1]->width()), static_cast<float>(bottom[1]->height())});
  if (rows_ == 0 || columns_ == 0 || picture_.x == 0 || picture_.y == 0) {
    throw Error(fmt::format("the map ({}) and the picture ({}) must both have pixels",
                            Dimensions(bottom[0]->shape()), Dimensions(bottom[1]->shape())));
  }
  const int cells = internal::CheckedLength(std::int64_t{rows_} * columns_);
  const int each = internal::CheckedLength(4 * std::ssize(priors_));
  top[0]->Reshape({1, 2, internal::CheckedLength(std::int64_t{cells} * each)});
}

void Priors::Forward_cpu(Bottoms /*bottom*/, Tops top) {
  std::ranges::copy(Boxes(), top[0]->mutable_cpu_data());
}

void Priors::Lower(Ops& ops, BottomTensors /*bottom*/, TopTensors top) const {
  top[0] = plan::Builder::Of(ops).Literal(top[0].shape(), Boxes());
}

void Priors::Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const {
  if (!onnx.any_size() || bottom[0].shape().size() != 4 || bottom[1].shape().size() != 4)
    return Lower(onnx, bottom, top);
  const auto size_of = [](onnx::Value map) {
    return Cast(onnx::Concat({Length(map, 3), Length(map, 2)}), onnx::Type::kFloat);
  };
  const auto given = [&](Pair pair) { return onnx.Use(onnx.Literal({2}, {pair.x, pair.y})); };
  const auto each = [&](Pair Prior::* member, float factor) {
    std::vector<float> values;
    for (const Prior& prior : priors_)
      values.insert(values.end(), {(prior.*member).x * factor, (prior.*member).y * factor});
    return onnx::Initializer::Of({std::ssize(priors_), 2}, std::move(values));
  };
  const onnx::Value map = onnx.Use(bottom[0]);
  const onnx::Value picture =
      given_picture_ ? given(*given_picture_) : size_of(onnx.Use(bottom[1]));
  const onnx::Value step = given_step_ ? given(*given_step_) : picture / size_of(map);
  const onnx::Value centres =
      (CellsOf(map) + each(&Prior::offset, 1)) * step + each(&Prior::shift, 1);
  const onnx::Initializer half = each(&Prior::size, 0.5F);
  onnx::Value corners = onnx::Concat({(centres - half) / picture, (centres + half) / picture}, 2);
  if (clip_.value_or(false)) corners = onnx::Op("Clip", {corners, 0.0F, 1.0F});
  const onnx::Value variances = onnx::Op(
      "Expand",
      {onnx::Initializer::Of({std::ssize(variances_)}, variances_), onnx::Op("Shape", {corners})});
  top[0] = onnx.Result(onnx::Reshape(onnx::Concat({corners, variances}), onnx::Ints{1, 2, -1}),
                       top[0].shape());
}

std::vector<float> Priors::Boxes() const {
  const Pair step = given_step_.value_or(Pair{picture_.x / columns_, picture_.y / rows_});
  std::vector<float> values;
  values.reserve(8 * priors_.size() * rows_ * columns_);
  for (int row = 0; row < rows_; ++row) {
    for (int column = 0; column < columns_; ++column) {
      for (const auto& [size, offset, shift] : priors_) {
        Box box = Box::Around(((column + offset.x) * step.x + shift.x) / picture_.x,
                              ((row + offset.y) * step.y + shift.y) / picture_.y,
                              size.x / picture_.x, size.y / picture_.y);
        if (clip_.value_or(false)) box = box.Clipped(1, 1);
        values.insert(values.end(), {box.left, box.top, box.right, box.bottom});
      }
    }
  }
  const std::size_t corners = values.size();
  values.resize(2 * corners);
  for (std::size_t i = 0; i < corners; ++i) values[corners + i] = variances_[i % variances_.size()];
  return values;
}

}  // namespace infer::layers
