#include "src/plan/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "src/core/budget.hpp"
#include "src/core/limits.hpp"

namespace infer::plan {
namespace {

/// The product of axes [first, end), where those that the shape lacks count as 1.
int Count(const Shape& shape, int first, int end) {
  const auto at = [&](int axis) { return shape.begin() + std::min<int>(axis, std::ssize(shape)); };
  return std::accumulate(at(first), at(end), 1, std::multiplies<>());
}

Extent ExtentOf(const Shape& shape, Axes channels = {}) {
  const int rank = static_cast<int>(shape.size());
  return {.n = Count(shape, 0, channels.first),
          .h = Count(shape, channels.end, channels.end + 1),
          .w = Count(shape, channels.end + 1, std::max(rank, channels.end + 1)),
          .c = Count(shape, channels.first, channels.end)};
}

/// The extent of the same data, stored channels-first.
Extent Planes(const Extent& extent) { return {.n = extent.n, .w = extent.c, .c = extent.area()}; }

/// Joining or cutting along any axis but 1 moves whole runs of the axes after it.
Axes SeamAxes(int axis, const Shape& shape) {
  return axis == 1 ? Axes{} : Axes{axis, static_cast<int>(shape.size())};
}

/// For each of `length` pixels, those of the `windows` that cover it.
std::vector<Interval> Covering(const Slide& slide, int windows, int length) {
  std::vector<Interval> covering(length);
  for (int i = 0; i < length; ++i) covering[i] = slide.PositionsOver(i, windows);
  return covering;
}

/// What a primitive holds that may be as large as a blob.
struct TableBytes {
  static std::size_t Of(const auto&... tables) { return (std::span(tables).size_bytes() + ...); }

  std::size_t operator()(const Affine& affine) const { return Of(affine.scale, affine.bias); }
  std::size_t operator()(const Convolution& filter) const { return Of(filter.bias); }
  std::size_t operator()(const Literal& literal) const { return Of(literal.values); }
  std::size_t operator()(const Resample& by) const { return Of(by.rows, by.columns); }
  std::size_t operator()(const Unpool& by) const { return Of(by.rows, by.columns); }
  std::size_t operator()(const auto& /*other*/) const { return 0; }
};

}  // namespace

Tensor Builder::Import(const Shape& shape, int slot) {
  return {shape, Add(Input{slot}, {}, ExtentOf(shape))};
}

Tensor Builder::Literal(const Shape& shape, std::vector<float> values) {
  const Extent extent{.c = static_cast<int>(values.size())};
  return {shape, Add(plan::Literal{std::move(values)}, {}, extent)};
}

Tensor Builder::Resize(const Tensor& x, const Resample& resample) {
  const Shape out = {x.shape[0], x.shape[1], static_cast<int>(resample.rows.size()),
                     static_cast<int>(resample.columns.size())};
  return {out, Add(resample, {Convert(x.value, ExtentOf(x.shape))}, ExtentOf(out))};
}

Tensor Builder::Convolve(const Tensor& x, Convolution convolution, const Shape& out) {
  return {out, Add(std::move(convolution), {Convert(x.value, ExtentOf(x.shape))}, ExtentOf(out))};
}

Tensor Builder::Pool(const Tensor& x, const Pooling& pooling, const Shape& out) {
  return {out, Add(pooling, {Convert(x.value, ExtentOf(x.shape))}, ExtentOf(out))};
}

Tensor Builder::LocateMaxima(const Tensor& x, const Window& window, const Shape& out) {
  return {out, Add(Locate{window}, {Convert(x.value, ExtentOf(x.shape))}, ExtentOf(out))};
}

Tensor Builder::Scatter(const Tensor& x, const Tensor& indices, const plan::Scatter& scatter,
                        const Shape& out) {
  constexpr int kExactFloats = 1 << 24;  // A higher index may be rounded out of its window.
  const Extent from = ExtentOf(x.shape);
  const Extent to = ExtentOf(out);
  const std::vector inputs = {Convert(x.value, from), Convert(indices.value, from)};
  const Op& maker = graph_.ops[inputs[1]];  // So far, op i makes value i.
  const auto* locate = std::get_if<Locate>(&maker.primitive);
  if (locate == nullptr || graph_.values[maker.inputs[0]] != to || to.area() > kExactFloats) {
    return {out, Add(scatter, inputs, to)};
  }
  Unpool unpool{Covering(locate->window.y, from.h, to.h), Covering(locate->window.x, from.w, to.w)};
  return {out, Add(std::move(unpool), inputs, to)};
}

Tensor Builder::RnnCell(std::span<const Tensor> inputs, const Shape& out) {
  std::vector<ValueId> values;
  for (const Tensor& input : inputs) values.push_back(WithChannels(input, {}));
  return {out, Add(Cell{}, std::move(values), ExtentOf(out))};
}

Tensor Builder::PerChannel(const Tensor& x, Axes channels, Primitive primitive,
                           Activation activation) {
  const ValueId in = WithChannels(x, channels);
  return {x.shape, Add(std::move(primitive), {in}, graph_.values[in], std::move(activation))};
}

Tensor Builder::Map(const Tensor& x, Activation activation, float scale, float bias) {
  const Extent extent = graph_.values[x.value];
  ValueId value = x.value;
  if (scale != 1 || bias != 0) {
    value = Add(Affine{std::vector(extent.c, scale), std::vector(extent.c, bias)}, {value}, extent);
  }
  if (activation.kind == Activation::Kind::kNone) return {x.shape, value};
  if (!activation.slopes.empty()) activation.slopes = std::vector(extent.c, activation.slopes[0]);
  return {x.shape, Add(Affine{}, {value}, extent, std::move(activation))};
}

Tensor Builder::Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise) {
  const Extent extent = graph_.values[a.value];
  return {a.shape, Add(eltwise, {a.value, Convert(b.value, extent)}, extent)};
}

Tensor Builder::Broadcast(const Tensor& a, const Tensor& b, Axes axes, const Eltwise& eltwise) {
  // A factor for each picture and channel, as in squeeze-and-excitation, leaves `a` as it lies.
  const bool per_picture = axes.first == 0 && axes.end == 2;
  const ValueId first = WithChannels(a, per_picture ? Axes{} : axes);
  const Extent extent = graph_.values[first];
  const ValueId second = Convert(b.value, {.n = per_picture ? extent.n : 1, .c = extent.c});
  return {a.shape, Add(eltwise, {first, second}, extent)};
}

Tensor Builder::Permute(const Tensor& x, std::span<const int> order) {
  // Storing some axes as channels moves them to the end. So each axis in turn is brought to its
  // place by sending those before it there; from N, C, H, W to N, H, W, C nothing moves at all.
  Tensor result = x;
  std::vector<int> axes(order.size());
  std::iota(axes.begin(), axes.end(), 0);
  for (int target = 0; target < std::ssize(order); ++target) {
    const int now = static_cast<int>(std::ranges::find(axes, order[target]) - axes.begin());
    if (now == target) continue;
    const ValueId moved = WithChannels(result, {target, now});
    const Extent extent = graph_.values[moved];
    result.value = Add(View{}, {moved}, {.n = extent.pixels(), .c = extent.c});
    std::rotate(axes.begin() + target, axes.begin() + now, axes.end());
    std::rotate(result.shape.begin() + target, result.shape.begin() + now, result.shape.end());
  }
  return result;
}

Tensor Builder::Join(std::span<const Tensor> parts, int axis, const Shape& out) {
  if (parts.size() == 1) return parts[0];
  const Axes seam = SeamAxes(axis, out);
  std::vector<ValueId> inputs;
  for (const Tensor& part : parts) inputs.push_back(WithChannels(part, seam));
  return {out, Add(Concat{}, std::move(inputs), ExtentOf(out, seam))};
}

Tensor Builder::Cut(const Tensor& x, int axis, int offset, const Shape& out) {
  if (out == x.shape) return x;
  const Axes seam = SeamAxes(axis, out);
  const int first_channel = offset * Count(out, axis + 1, seam.end);
  return {out, Add(Slice{first_channel}, {WithChannels(x, seam)}, ExtentOf(out, seam))};
}

ValueId Builder::Add(Primitive primitive, std::vector<ValueId> inputs, Extent extent,
                     Activation activation) {
  if (graph_.ops.size() == limits::kPlanOps) {
    throw Error(
        fmt::format("the plan exceeds the limit of {} operations. Give a long sequence in parts",
                    limits::kPlanOps));
  }
  // A Net keeps the graph, an optimised copy, and what the steps make of that.
  table_bytes_ +=
      3 * (std::visit(TableBytes(), primitive) + std::span(activation.slopes).size_bytes());
  internal::RequireWithinLimit(table_bytes_, "the plan's tables");
  conversions_.emplace_back();
  return graph_.Add({.primitive = std::move(primitive),
                     .inputs = std::move(inputs),
                     .activation = std::move(activation),
                     .layers = {layer_}},
                    extent);
}

ValueId Builder::Convert(ValueId value, const Extent& to) {
  const Extent from = graph_.values[value];
  if (from == to) return value;
  for (const Conversion& made : conversions_[value]) {
    if (made.extent == to) return made.value;
  }
  ValueId result = value;
  if (from.n == to.n && from.c == to.c) {
    result = Add(View{}, {result}, to);
  } else {
    // Channels-first is the order that the two have in common.
    if (!from.flat()) result = Add(Transpose{}, {result}, Planes(from));
    result = Add(View{}, {result}, to.flat() ? to : Planes(to));
    if (!to.flat()) result = Add(Transpose{}, {result}, to);
  }
  conversions_[value].push_back({to, result});
  return result;
}

ValueId Builder::WithChannels(const Tensor& x, Axes channels) {
  const Extent wanted = ExtentOf(x.shape, channels);
  const Extent& present = graph_.values[x.value];
  return present.n == wanted.n && present.c == wanted.c ? x.value : Convert(x.value, wanted);
}

}  // namespace infer::plan
