#include "src/plan/broadcast.hpp"

#include <utility>

namespace infer::plan {
namespace {

Shape WithRank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

/// The fewest adjacent axes outside which `shape` has only ones.
Axes VaryingAxes(const Shape& shape) {
  Axes axes{0, static_cast<int>(shape.size())};
  while (axes.end > 0 && shape[axes.end - 1] == 1) --axes.end;
  while (axes.first < axes.end && shape[axes.first] == 1) ++axes.first;
  return axes;
}

/// Repeats `x` until it has the lengths of `shape` on `axes`.
Tensor Expand(GraphBuilder& builder, Tensor x, const Shape& shape, Axes axes) {
  for (int axis = axes.first; axis < axes.end; ++axis)
    x = builder.Repeat(x, axis, shape[axis] / x.shape()[axis]);
  return x;
}

Tensor CombineWithLiteral(GraphBuilder& builder, const Tensor& a, std::vector<float> b, Axes axes,
                          const Eltwise& eltwise) {
  Affine affine{b, std::vector<float>(b.size())};
  if (eltwise.kind == Eltwise::Kind::kSum) {
    for (float& value : b) value *= eltwise.second_coefficient;
    affine = {std::vector(b.size(), eltwise.first_coefficient), b};
  }
  return b.size() == 1 ? builder.ScaleAndShift(a, affine.scale[0], affine.bias[0])
                       : builder.PerChannel(a, axes, std::move(affine));
}

}  // namespace

Tensor CombineAnyShapes(GraphBuilder& builder, Tensor a, Tensor b, Eltwise eltwise,
                        const Shape& shape) {
  for (Tensor* x : {&a, &b}) *x = x->Reshaped(WithRank(x->shape(), shape.size()));
  // The result lies as the first operand does, so that should be the large one that is computed.
  if (b.shape() == shape && (a.shape() != shape || builder.LiteralValues(a) != nullptr)) {
    std::swap(a, b);
    std::swap(eltwise.first_coefficient, eltwise.second_coefficient);
  }
  a = Expand(builder, a, shape, {0, static_cast<int>(shape.size())});
  const Axes axes = VaryingAxes(b.shape());
  b = Expand(builder, b, shape, axes);

  const std::vector<float>* literal = builder.LiteralValues(b);
  const bool by_channel = b.shape() != shape || axes.end - axes.first <= 1;
  if (literal != nullptr && by_channel && eltwise.kind != Eltwise::Kind::kMax)
    return CombineWithLiteral(builder, a, *literal, axes, eltwise);
  return b.shape() == shape ? builder.CombineAlike(a, b, eltwise)
                            : builder.Broadcast(a, b, axes, eltwise);
}

}  // namespace infer::plan
