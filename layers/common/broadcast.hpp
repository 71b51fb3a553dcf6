#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers {

/// What Scale and Bias share: an operand, learnt or given as a second bottom, that has the shape
/// of some adjacent axes of the first bottom and is repeated along the others. As in OpenCV, but
/// not in Caffe, a second bottom may have further axes of length 1: 1xCx1x1 fits 1xCxHxW.
class Broadcasting : public Lowered {
 public:
  Arity arity() const override { return {.max_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Shape& input = bottom[0]->shape();
    const Shape& shape = operand(bottom).shape();
    const int first = shape.empty() ? 0 : bottom[0]->CanonicalAxisIndex(axis_);
    const std::optional<plan::Axes> axes = Match(input, shape, first, bottom.size() == 2);
    if (!axes) {
      throw Error(
          fmt::format("an operand of shape {} does not match the input's {} from axis {} on",
                      Dimensions(shape), Dimensions(input), first));
    }
    axes_ = *axes;
    top[0]->ReshapeLike(*bottom[0]);
  }

 protected:
  explicit Broadcasting(const Params& params)
      : axis_(params.get("axis", 1)), num_axes_(ReadAtLeast(params, "num_axes", -1, 1)) {}

  /// The operand's shape, whichever way it comes.
  Shape OperandShape(Bottoms bottom) const {
    if (bottom.size() == 2) return bottom[1]->shape();
    const Blob& x = *bottom[0];
    const int first = x.CanonicalAxisIndex(axis_);
    if (num_axes_ > x.num_axes() - first) {
      throw Error(fmt::format("num_axes {} from axis {} on does not fit the input's shape {}",
                              num_axes_, first, Dimensions(x.shape())));
    }
    const auto begin = x.shape().begin() + first;
    return {begin, num_axes_ == -1 ? x.shape().end() : begin + num_axes_};
  }

  const Blob& operand(Bottoms bottom) const { return bottom.size() == 2 ? *bottom[1] : weight(0); }
  AxisSplit Around(const Blob& x) const { return AxisSplit::Of(x, axes_.first, axes_.end); }

  /// x * scale + bias in the plan. One of the two may be null.
  Tensor LowerAffine(plan::Builder& plan, const Tensor& x, const Blob* scale,
                     const Blob* bias) const {
    const int count = (scale != nullptr ? scale : bias)->count();
    const auto values = [count](const Blob* blob, float fallback) {
      return blob != nullptr ? std::vector(blob->cpu_data(), blob->cpu_data() + count)
                             : std::vector(count, fallback);
    };
    plan::Affine affine{values(scale, 1), values(bias, 0)};
    return count == 1 ? plan.Linear(x, affine.scale[0], affine.bias[0])
                      : plan.PerChannel(x, axes_, std::move(affine));
  }

  /// Combines the two bottoms in the plan.
  Tensor LowerSecondBottom(plan::Builder& plan, BottomTensors bottom,
                           plan::Eltwise::Kind kind) const {
    const auto lengths = bottom[0].shape().begin();
    const Shape shape(lengths + axes_.first, lengths + axes_.end);
    return plan.Broadcast(bottom[0], bottom[1].Reshaped(shape), axes_, {kind});
  }

 private:
  /// The axes of `input`, from `first` on, that the operand covers. With `spare_ones`, it may have
  /// axes of length 1 after those, and before them too if it has as many axes as the input.
  static std::optional<plan::Axes> Match(std::span<const int> input, std::span<const int> shape,
                                         int first, bool spare_ones) {
    const auto is_one = [](int length) { return length == 1; };
    const auto cover = [&](std::span<const int> lengths) -> std::optional<plan::Axes> {
      const auto rest = std::ranges::mismatch(lengths, input.subspan(first)).in1;
      if (rest != lengths.end() && !(spare_ones && std::all_of(rest, lengths.end(), is_one)))
        return std::nullopt;
      return plan::Axes{first, first + static_cast<int>(rest - lengths.begin())};
    };
    if (spare_ones && shape.size() == input.size() &&
        std::ranges::all_of(shape.first(first), is_one)) {
      if (const std::optional<plan::Axes> axes = cover(shape.subspan(first))) return axes;
    }
    return cover(shape);
  }

  int axis_;
  int num_axes_;
  plan::Axes axes_;
};

}  // namespace infer::layers
