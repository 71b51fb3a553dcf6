#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers {

/// What Scale and Bias share: an operand, learnt or given as a second bottom, that has the shape
/// of some adjacent axes of the first bottom and is repeated along the others.
class Broadcasting : public Lowered {
 public:
  Arity arity() const override { return {.max_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Shape& shape = operand(bottom).shape();
    const int rank = static_cast<int>(shape.size());
    const int first = rank == 0 ? 0 : bottom[0]->CanonicalAxisIndex(axis_);
    if (first + rank > bottom[0]->num_axes() ||
        !std::equal(shape.begin(), shape.end(), bottom[0]->shape().begin() + first)) {
      throw Error(
          fmt::format("an operand of shape {} does not match the input's {} from axis {} on",
                      Dimensions(shape), Dimensions(bottom[0]->shape()), first));
    }
    axes_ = {first, first + rank};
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
  plan::Axes axes() const { return axes_; }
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

 private:
  int axis_;
  int num_axes_;
  plan::Axes axes_;
};

}  // namespace infer::layers
