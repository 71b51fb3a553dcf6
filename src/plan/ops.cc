// The public operations: their checks and their shapes.

#include "infer/ops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "src/core/joined.hpp"
#include "src/core/shape.hpp"
#include "src/plan/builder.hpp"

namespace infer {
namespace {

using internal::CheckedCount;
using internal::CheckedLength;
using internal::Dimensions;
using plan::Builder;
using Kind = plan::Activation::Kind;

template <class... Arguments>
void Require(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!condition) throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

int AxisOf(const char* op, const Tensor& x, int axis) {
  const auto rank = static_cast<int>(x.shape().size());
  Require(axis >= -rank && axis < rank, "{}: there is no axis {} in shape {}", op, axis,
          Dimensions(x.shape()));
  return axis < 0 ? axis + rank : axis;
}

void CheckSlide(const char* op, const plan::Slide& slide) {
  Require(slide.kernel > 0 && slide.stride > 0 && slide.dilation > 0 && slide.pad >= 0,
          "{}: the kernel, the stride and the dilation must be above 0, and the pad not below", op);
}

void CheckBias(const char* op, const Blob* bias, int outputs) {
  if (bias == nullptr) return;
  Require(bias->count() == outputs, "{}: the bias has {} values for {} outputs", op, bias->count(),
          outputs);
}

Tensor Combine(Builder& plan, const Tensor& a, const Tensor& b, const plan::Eltwise& eltwise) {
  const bool a_is_longer = a.shape().size() >= b.shape().size();
  Shape out = (a_is_longer ? a : b).shape();
  const Shape& other = (a_is_longer ? b : a).shape();
  const std::span last = std::span(out).last(other.size());
  for (std::size_t i = 0; i < other.size(); ++i) {
    if (last[i] == 1) last[i] = other[i];
    if (other[i] == 1 || other[i] == last[i]) continue;
    throw Error(fmt::format("shapes {} and {} cannot be broadcast together", Dimensions(a.shape()),
                            Dimensions(b.shape())));
  }
  CheckedCount(out);
  return plan.Combine(a, b, eltwise, out);
}

Tensor Pool(Builder& plan, plan::Pooling::Kind kind, const Tensor& x, const PoolingOptions& by) {
  const Shape& in = x.shape();
  Require(in.size() == 4, "pooling needs 4 axes, not the shape {}", Dimensions(in));
  const plan::Window window{{by.kernel[0], by.stride[0], by.pad[0]},
                            {by.kernel[1], by.stride[1], by.pad[1]}};
  for (const plan::Slide& slide : {window.y, window.x}) {
    CheckSlide("pooling", slide);
    Require(slide.pad < slide.kernel, "pooling: the pad must be smaller than the kernel");
  }
  const Shape out = {in[0], in[1], window.PoolingPositions(window.y, in[2], by.round_up),
                     window.PoolingPositions(window.x, in[3], by.round_up)};
  CheckedCount(out);
  return plan.Pool(
      x,
      {kind,
       {window.y, window.x},
       {window.Overhang(window.y, by.round_up), window.Overhang(window.x, by.round_up)}},
      out);
}

}  // namespace

Tensor Tensor::Reshaped(const Shape& shape) const {
  Require(CheckedCount(shape) == CheckedCount(shape_),
          "a Tensor of shape {} cannot be reshaped to {}", Dimensions(shape_), Dimensions(shape));
  Tensor reshaped = *this;
  reshaped.shape_ = shape;
  return reshaped;
}

Tensor Ops::Constant(const Blob& blob) {
  Require(blob.count() > 0, "Constant: the blob is empty");
  const std::span values = blob.cpu_span();
  return Builder::Of(*this).Literal(blob.shape(), {values.begin(), values.end()});
}

Tensor Ops::Convolution(const Tensor& x, const Blob& weights, const Blob* bias,
                        const ConvolutionOptions& options) {
  const Shape& in = x.shape();
  const Shape& w = weights.shape();
  const int groups = options.groups;
  const bool fits = in.size() >= 2 && in.size() <= 4 && w.size() == in.size() &&
                    weights.count() > 0 && groups > 0 && w[0] % groups == 0 &&
                    in[1] == (options.transposed ? w[0] : std::int64_t{w[1]} * groups);
  Require(fits, "Convolution: weights of shape {} in {} groups do not fit an input of shape {}",
          Dimensions(w), groups, Dimensions(in));

  Shape out = {in[0], options.transposed ? w[1] * groups : w[0]};
  CheckBias("Convolution", bias, out[1]);
  std::vector<plan::Slide> slides(in.size() - 2);
  for (std::size_t i = 0; i < slides.size(); ++i) {
    const plan::Slide& slide =
        slides[i] = {w[i + 2], options.stride[i], options.pad[i], options.dilation[i]};
    CheckSlide("Convolution", slide);
    const std::int64_t length =
        options.transposed ? slide.TransposedLength(in[i + 2]) : slide.Positions(in[i + 2]);
    Require(length > 0, "Convolution: weights of shape {} leave no output from shape {}",
            Dimensions(w), Dimensions(in));
    out.push_back(CheckedLength(length));
  }
  CheckedCount(out);
  return Builder::Of(*this).Convolve(x, {slides, &weights, bias, groups, options.transposed}, out);
}

Tensor Ops::InnerProduct(const Tensor& x, const Blob& weights, const Blob* bias,
                         bool inputs_first) {
  Shape out = x.shape();
  Require(!out.empty() && weights.num_axes() == 2 && weights.count() > 0 &&
              out.back() == weights.shape(inputs_first ? 0 : 1),
          "InnerProduct: weights of shape {} do not fit an input of shape {}",
          Dimensions(weights.shape()), Dimensions(out));
  const int inputs = std::exchange(out.back(), weights.shape(inputs_first ? 1 : 0));
  const int rows = CheckedCount(out) / out.back();
  CheckBias("InnerProduct", bias, out.back());
  return Builder::Of(*this)
      .MultiplyRows(x.Reshaped({rows, inputs}), weights, bias, inputs_first)
      .Reshaped(out);
}

Tensor Ops::MaxPool(const Tensor& x, const PoolingOptions& options) {
  return Pool(Builder::Of(*this), plan::Pooling::Kind::kMax, x, options);
}

Tensor Ops::AveragePool(const Tensor& x, const PoolingOptions& options) {
  return Pool(Builder::Of(*this), plan::Pooling::Kind::kAverage, x, options);
}

Tensor Ops::Add(const Tensor& a, const Tensor& b, float a_factor, float b_factor) {
  return Combine(Builder::Of(*this), a, b, {plan::Eltwise::Kind::kSum, a_factor, b_factor});
}

Tensor Ops::Multiply(const Tensor& a, const Tensor& b) {
  return Combine(Builder::Of(*this), a, b, {plan::Eltwise::Kind::kProduct});
}

Tensor Ops::Maximum(const Tensor& a, const Tensor& b) {
  return Combine(Builder::Of(*this), a, b, {plan::Eltwise::Kind::kMax});
}

Tensor Ops::Linear(const Tensor& x, float scale, float shift) {
  return Builder::Of(*this).ScaleAndShift(x, scale, shift);
}

Tensor Ops::Relu(const Tensor& x, float negative_slope) {
  if (negative_slope == 0) return Builder::Of(*this).Activate(x, {.kind = Kind::kClip});
  return Builder::Of(*this).Activate(x, {.kind = Kind::kLeaky, .slopes = {negative_slope}});
}

Tensor Ops::Clip(const Tensor& x, float low, float high) {
  Require(low <= high, "Clip: the lower limit {} is not at or below the upper, {}", low, high);
  return Builder::Of(*this).Activate(x, {.kind = Kind::kClip, .low = low, .high = high});
}

Tensor Ops::Elu(const Tensor& x, float alpha) {
  return Builder::Of(*this).Activate(x, {.kind = Kind::kElu, .parameter = alpha});
}

Tensor Ops::Sigmoid(const Tensor& x) { return Builder::Of(*this).Activate(x, {Kind::kSigmoid}); }
Tensor Ops::Tanh(const Tensor& x) { return Builder::Of(*this).Activate(x, {Kind::kTanh}); }
Tensor Ops::Exp(const Tensor& x) { return Builder::Of(*this).Activate(x, {Kind::kExp}); }
Tensor Ops::Log(const Tensor& x) { return Builder::Of(*this).Activate(x, {Kind::kLog}); }
Tensor Ops::Softplus(const Tensor& x) { return Builder::Of(*this).Activate(x, {Kind::kSoftplus}); }

Tensor Ops::Power(const Tensor& x, float exponent) {
  if (exponent == 1) return x;
  return Builder::Of(*this).Activate(x, {.kind = Kind::kPower, .parameter = exponent});
}

Tensor Ops::Threshold(const Tensor& x, float threshold) {
  return Builder::Of(*this).Activate(x, {.kind = Kind::kThreshold, .parameter = threshold});
}

Tensor Ops::Softmax(const Tensor& x, int axis) {
  return Builder::Of(*this).PerChannel(x, {AxisOf("Softmax", x, axis)}, plan::Softmax{});
}

Tensor Ops::Permute(const Tensor& x, const Shape& order) {
  Shape axes(x.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  Shape given = order;
  for (int& axis : given) axis = AxisOf("Permute", x, axis);
  Require(std::ranges::is_permutation(given, axes),
          "Permute: the order ({}) does not name each axis of shape {} once",
          internal::Joined(order), Dimensions(x.shape()));
  return Builder::Of(*this).Reorder(x, given);
}

Tensor Ops::Concat(std::span<const Tensor> parts, int axis) {
  Require(!parts.empty(), "Concat: there is nothing to join");
  axis = AxisOf("Concat", parts[0], axis);
  Shape out = parts[0].shape();
  std::int64_t length = 0;
  for (const Tensor& part : parts) {
    if (part.shape().size() == out.size()) out[axis] = part.shape()[axis];
    if (part.shape() != out) {
      throw Error(fmt::format("Concat: shapes {} and {} may differ only on axis {}",
                              Dimensions(parts[0].shape()), Dimensions(part.shape()), axis));
    }
    length += out[axis];
  }
  out[axis] = CheckedLength(length);
  CheckedCount(out);
  return Builder::Of(*this).Join(parts, axis, out);
}

Tensor Ops::Slice(const Tensor& x, int axis, int begin, int end) {
  axis = AxisOf("Slice", x, axis);
  Shape out = x.shape();
  Require(0 <= begin && begin < end && end <= out[axis],
          "Slice: {} to {} is no part of axis {} of shape {}", begin, end, axis, Dimensions(out));
  out[axis] = end - begin;
  return Builder::Of(*this).Cut(x, axis, begin, out);
}

}  // namespace infer
