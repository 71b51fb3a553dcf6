#include "src/plan/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <numeric>

#include "src/core/allocate.hpp"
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

Builder::Builder(ConstantOf constant_of) : constant_of_(std::move(constant_of)) {
  static std::atomic<std::uint64_t> builders;
  serial_ = ++builders;
}

Tensor Builder::Input(const Shape& shape) {
  return Wrap(shape, Append(plan::Input{inputs_++}, {}, ExtentOf(shape)));
}

Tensor Builder::Restore(const Shape& shape, const Value& value) {
  const ValueId restored = Append(plan::Restore{inputs_++}, {}, value);
  graph_.values[restored] = value;
  return Wrap(shape, restored);
}

Tensor Builder::Unassigned(const Shape& shape) {
  Tensor tensor;
  tensor.shape_ = shape;
  return tensor;
}

Tensor Builder::Wrap(const Shape& shape, ValueId value) const {
  Tensor tensor = Unassigned(shape);
  tensor.value_ = value;
  tensor.builder_ = serial_;
  return tensor;
}

ValueId Builder::ValueOf(const Tensor& x) const {
  if (!IsAssigned(x)) throw Error("a Tensor is used before anything was assigned to it");
  if (x.builder_ != serial_) throw Error("a Tensor is used that an earlier call of Lower made");
  return x.value_;
}

std::shared_ptr<Constant> Builder::Weights(const Blob& blob) const {
  if (std::shared_ptr<plan::Constant> weight = constant_of_(blob)) return weight;
  const std::shared_ptr<float> copy = internal::AllocateFloats(blob.count());
  std::ranges::copy(blob.cpu_span(), copy.get());
  return std::make_shared<plan::Constant>(copy);
}

Tensor Builder::ReadState(const Blob& state) {
  states_.push_back({&state, layer_});
  return Input(state.shape());
}

void Builder::WriteState(const Blob& state, const Tensor& next) {
  std::ranges::find(states_, &state, &State::blob)->next = ValueOf(next);
}

const std::vector<float>* Builder::LiteralValues(const Tensor& x) const {
  const auto* literal = std::get_if<plan::Literal>(&graph_.ops[ValueOf(x)].primitive);
  return literal != nullptr ? &literal->values : nullptr;
}

Tensor Builder::Literal(const Shape& shape, std::vector<float> values) {
  const Extent extent{.c = static_cast<int>(values.size())};
  return Wrap(shape, Append(plan::Literal{std::move(values)}, {}, extent));
}

Tensor Builder::Resize(const Tensor& x, const Resample& resample) {
  const Shape out = {x.shape()[0], x.shape()[1], static_cast<int>(resample.rows.size()),
                     static_cast<int>(resample.columns.size())};
  return Wrap(out, Append(resample, {InLayout(ValueOf(x), ExtentOf(x.shape()))}, ExtentOf(out)));
}

Tensor Builder::Convolve(const Tensor& x, plan::Convolution convolution, const Shape& out) {
  return Wrap(out, Append(std::move(convolution), {InLayout(ValueOf(x), ExtentOf(x.shape()))},
                          ExtentOf(out)));
}

Tensor Builder::Pool(const Tensor& x, const Pooling& pooling, const Shape& out) {
  return Wrap(out, Append(pooling, {InLayout(ValueOf(x), ExtentOf(x.shape()))}, ExtentOf(out)));
}

Tensor Builder::LocateMaxima(const Tensor& x, const Window& window, const Shape& out) {
  return Wrap(out,
              Append(Locate{window}, {InLayout(ValueOf(x), ExtentOf(x.shape()))}, ExtentOf(out)));
}

Tensor Builder::Frames(const Tensor& x) {
  const Shape& in = x.shape();
  const Shape out = {in[0] * in[2], in[1], in[3], in[4]};
  return Wrap(out, Append(View{}, {WithChannels(x, {})}, ExtentOf(out)));
}

Tensor Builder::Clips(const Tensor& frames, int clips) {
  const Shape& in = frames.shape();
  const Shape out = {clips, in[1], in[0] / clips, in[2], in[3]};
  return Wrap(out, Append(View{}, {WithChannels(frames, {})}, ExtentOf(out)));
}

Tensor Builder::Scatter(const Tensor& x, const Tensor& indices, const plan::Scatter& scatter,
                        const Shape& out) {
  constexpr int kExactFloats = 1 << 24;  // A higher index may be rounded out of its window.
  const Extent from = ExtentOf(x.shape());
  const Extent to = ExtentOf(out);
  const std::vector inputs = {InLayout(ValueOf(x), from), InLayout(ValueOf(indices), from)};
  const Op& maker = graph_.ops[inputs[1]];
  const auto* locate = std::get_if<Locate>(&maker.primitive);
  if (locate == nullptr || graph_.values[maker.inputs[0]] != Value{to} ||
      to.area() > kExactFloats) {
    return Wrap(out, Append(scatter, inputs, to));
  }
  Unpool unpool{Covering(locate->window.y, from.h, to.h), Covering(locate->window.x, from.w, to.w)};
  return Wrap(out, Append(std::move(unpool), inputs, to));
}

Tensor Builder::RnnCell(std::span<const Tensor> inputs, const Shape& out) {
  std::vector<ValueId> values;
  for (const Tensor& input : inputs) values.push_back(WithChannels(input, {}));
  return Wrap(out, Append(Cell{}, std::move(values), ExtentOf(out)));
}

Tensor Builder::PerChannel(const Tensor& x, Axes channels, Primitive primitive,
                           Activation activation) {
  const ValueId in = WithChannels(x, channels);
  return Wrap(x.shape(),
              Append(std::move(primitive), {in}, graph_.values[in], std::move(activation)));
}

Tensor Builder::PerValue(const Tensor& x, Primitive primitive, Activation activation) {
  const ValueId in = ValueOf(x);
  return Wrap(x.shape(),
              Append(std::move(primitive), {in}, graph_.values[in], std::move(activation)));
}

Tensor Builder::Activate(const Tensor& x, Activation activation) {
  if (!activation.slopes.empty())
    activation.slopes = std::vector(graph_.values[ValueOf(x)].c, activation.slopes[0]);
  return PerValue(x, Affine{}, std::move(activation));
}

Tensor Builder::ScaleAndShift(const Tensor& x, float scale, float shift) {
  const int channels = graph_.values[ValueOf(x)].c;
  if (scale == 1 && shift == 0) return x;
  return PerValue(x, Affine{std::vector(channels, scale), std::vector(channels, shift)});
}

Tensor Builder::Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise) {
  const Extent extent = graph_.values[ValueOf(a)];
  return Wrap(a.shape(), Append(eltwise, {ValueOf(a), InLayout(ValueOf(b), extent)}, extent));
}

Tensor Builder::Broadcast(const Tensor& a, const Tensor& b, Axes axes, const Eltwise& eltwise) {
  // A factor for each picture and channel, as in squeeze-and-excitation, leaves `a` as it lies.
  const bool per_picture = axes.first == 0 && axes.end == 2;
  const ValueId first = WithChannels(a, per_picture ? Axes{} : axes);
  const Extent extent = graph_.values[first];
  const ValueId second = InLayout(ValueOf(b), {.n = per_picture ? extent.n : 1, .c = extent.c});
  return Wrap(a.shape(), Append(eltwise, {first, second}, extent));
}

Tensor Builder::Reorder(const Tensor& x, std::span<const int> order) {
  // Storing some axes as channels moves them to the end. So each axis in turn is brought to its
  // position by sending those before it there; from N, C, H, W to N, H, W, C nothing moves at all.
  Tensor result = x;
  std::vector<int> axes(order.size());
  std::iota(axes.begin(), axes.end(), 0);
  for (int target = 0; target < std::ssize(order); ++target) {
    const int now = static_cast<int>(std::ranges::find(axes, order[target]) - axes.begin());
    if (now == target) continue;
    const ValueId moved = WithChannels(result, {target, now});
    const Extent extent = graph_.values[moved];
    result.value_ = Append(View{}, {moved}, {.n = extent.pixels(), .c = extent.c});
    std::rotate(axes.begin() + target, axes.begin() + now, axes.end());
    std::rotate(result.shape_.begin() + target, result.shape_.begin() + now, result.shape_.end());
  }
  return result;
}

Tensor Builder::Join(std::span<const Tensor> parts, int axis, const Shape& out) {
  if (parts.size() == 1) return parts[0];
  const Axes seam = SeamAxes(axis, out);
  std::vector<ValueId> inputs;
  for (const Tensor& part : parts) inputs.push_back(WithChannels(part, seam));
  return Wrap(out, Append(plan::Concat{}, std::move(inputs), ExtentOf(out, seam)));
}

/// Doubles as it goes, as there may be thousands of copies and each part of a join is a step.
Tensor Builder::Repeat(const Tensor& x, int axis, int times) {
  if (times == 1) return x;
  std::vector parts(2, Repeat(x, axis, times / 2));
  if (times % 2 == 1) parts.push_back(x);
  Shape shape = x.shape();
  shape[axis] *= times;
  return Join(parts, axis, shape);
}

Tensor Builder::Cut(const Tensor& x, int axis, int offset, const Shape& out) {
  if (out == x.shape()) return x;
  const Axes seam = SeamAxes(axis, out);
  const int first_channel = offset * Count(out, axis + 1, seam.end);
  return Wrap(out,
              Append(plan::Slice{first_channel}, {WithChannels(x, seam)}, ExtentOf(out, seam)));
}

ValueId Builder::Append(Primitive primitive, std::vector<ValueId> inputs, Extent extent,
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
  layouts_.emplace_back();
  return graph_.Add({.primitive = std::move(primitive),
                     .inputs = std::move(inputs),
                     .activation = std::move(activation),
                     .layers = {layer_}},
                    {extent});
}

ValueId Builder::InLayout(ValueId value, const Extent& to) {
  const Extent from = graph_.values[value];
  if (from == to) return value;
  for (const Layout& made : layouts_[value]) {
    if (made.extent == to) return made.value;
  }
  ValueId result = value;
  if (from.n == to.n && from.c == to.c) {
    result = Append(View{}, {result}, to);
  } else {
    // Channels-first is the order that the two have in common.
    if (!from.flat()) result = Append(Transpose{}, {result}, Planes(from));
    result = Append(View{}, {result}, to.flat() ? to : Planes(to));
    if (!to.flat()) result = Append(Transpose{}, {result}, to);
  }
  layouts_[value].push_back({to, result});
  return result;
}

ValueId Builder::WithChannels(const Tensor& x, Axes channels) {
  const Extent wanted = ExtentOf(x.shape(), channels);
  const Extent& present = graph_.values[ValueOf(x)];
  return present.n == wanted.n && present.c == wanted.c ? ValueOf(x) : InLayout(ValueOf(x), wanted);
}

}  // namespace infer::plan
