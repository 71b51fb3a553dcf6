#include "src/plan/graph_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "src/core/budget.hpp"
#include "src/core/limits.hpp"
#include "src/core/shape.hpp"
#include "src/plan/broadcast.hpp"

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

std::vector<float> BiasOf(const Blob* bias) {
  if (bias == nullptr) return {};
  return {bias->cpu_data(), bias->cpu_data() + bias->count()};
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

GraphBuilder& GraphBuilder::Of(Ops& ops) {
  auto* builder = dynamic_cast<GraphBuilder*>(&Builder::Of(ops));
  if (builder == nullptr) throw NoSuchForm("");
  return *builder;
}

Tensor GraphBuilder::Input(const Shape& shape) {
  return Wrap(shape, Append(plan::Input{inputs_++}, {}, ExtentOf(shape)));
}

Tensor GraphBuilder::Restore(const Shape& shape, const Value& value) {
  const ValueId restored = Append(plan::Restore{inputs_++}, {}, value);
  graph_.values[restored] = value;
  return Wrap(shape, restored);
}

Tensor GraphBuilder::ReadState(const Blob& state) {
  states_.push_back({&state, layer_});
  return Input(state.shape());
}

void GraphBuilder::WriteState(const Blob& state, const Tensor& next) {
  std::ranges::find(states_, &state, &State::blob)->next = ValueOf(next);
}

const std::vector<float>* GraphBuilder::LiteralValues(const Tensor& x) const {
  const auto* literal = std::get_if<plan::Literal>(&graph_.ops[ValueOf(x)].primitive);
  return literal != nullptr ? &literal->values : nullptr;
}

Tensor GraphBuilder::Literal(const Shape& shape, std::vector<float> values) {
  const Extent extent{.c = static_cast<int>(values.size())};
  return Wrap(shape, Append(plan::Literal{std::move(values)}, {}, extent));
}

Tensor GraphBuilder::Resize(const Tensor& x, const Resample& resample) {
  const Shape out = {x.shape()[0], x.shape()[1], static_cast<int>(resample.rows.size()),
                     static_cast<int>(resample.columns.size())};
  return OnPictures(x, resample, out);
}

Tensor GraphBuilder::OnPictures(const Tensor& x, Primitive primitive, const Shape& out) {
  return Wrap(out, Append(std::move(primitive), {InLayout(ValueOf(x), ExtentOf(x.shape()))},
                          ExtentOf(out)));
}

Tensor GraphBuilder::Convolve(const Tensor& x, const Filter& filter, const Shape& out) {
  const std::span slides = filter.slides;
  plan::Convolution convolution{.groups = filter.groups,
                                .weights = Weights(*filter.weights),
                                .transposed = filter.transposed,
                                .bias = BiasOf(filter.bias)};
  if (slides.size() < 3) {
    convolution.window = {slides.empty() ? Slide() : slides[0],
                          slides.size() < 2 ? Slide() : slides[1]};
    return OnPictures(x, std::move(convolution), out);
  }
  // Weights of outputs x C x depth x height x width are also those of a 2-D convolution of C x
  // depth channels. So all methods for two axes apply, once the frames under the kernel are
  // channels.
  convolution.window = {slides[1], slides[2]};
  const Tensor frames = Frames(StackFrames(x, slides[0], out[2]));
  return Clips(
      OnPictures(frames, std::move(convolution), {out[0] * out[2], out[1], out[3], out[4]}),
      out[0]);
}

Tensor GraphBuilder::StackFrames(const Tensor& x, const Slide& time, int positions) {
  if (time == Slide()) return x;
  const Shape& in = x.shape();
  const int area = in[3] * in[4];
  Tensor frames = x.Reshaped({in[0], in[1], in[2], area});
  // A kernel that overhangs the padded input still has one position, and reads zeros there.
  const std::int64_t overhang = time.Start(positions - 1) + time.reach() - in[2];
  const int pad = internal::CheckedLength(std::max<std::int64_t>(time.pad, overhang));
  if (pad > 0) {
    Blob ones({in[1], 1, 1, 1});
    std::ranges::fill(ones.mutable_cpu_span(), 1.0F);
    frames = Convolution(frames, ones, nullptr, {.pad = {pad, 0}, .groups = in[1]});
  }
  std::vector<Tensor> taps;
  taps.reserve(time.kernel);
  for (int tap = 0; tap < time.kernel; ++tap) {
    const int first = pad - time.pad + tap * time.dilation;
    taps.push_back(Resize(frames, {Picks(positions, first, time.stride), Picks(area)}));
  }
  frames = Concat(taps, 1);
  if (time.kernel > 1) frames = PerChannel(frames, {}, Shuffle{time.kernel});
  return frames.Reshaped({in[0], frames.shape()[1], positions, in[3], in[4]});
}

Tensor GraphBuilder::MultiplyRows(const Tensor& x, const Blob& weights, const Blob* bias,
                                  bool inputs_first) {
  return OnPictures(
      x,
      plan::Convolution{
          .weights = Weights(weights), .inputs_first = inputs_first, .bias = BiasOf(bias)},
      {x.shape()[0], weights.shape(inputs_first ? 1 : 0)});
}

Tensor GraphBuilder::Pool(const Tensor& x, const PoolingWindows& windows, const Shape& out) {
  const std::vector<Slide>& slides = windows.slides;
  if (slides.size() == 2) return OnPictures(x, Pooling{windows.kind, {slides[0], slides[1]}}, out);
  // A maximum or a mean over a box is one within each frame, and then one over the frames.
  const Shape& in = x.shape();
  Tensor y = x;
  if (slides[1] != Slide() || slides[2] != Slide() || in[3] != out[3] || in[4] != out[4]) {
    const Shape frames = {in[0] * in[2], in[1], out[3], out[4]};
    internal::CheckedCount(frames);
    y = Clips(OnPictures(Frames(x), Pooling{windows.kind, {slides[1], slides[2]}}, frames), in[0]);
  }
  if (slides[0] == Slide()) return y;
  const int area = out[3] * out[4];
  return OnPictures(y.Reshaped({in[0], in[1], in[2], area}),
                    Pooling{windows.kind, {.y = slides[0]}}, {in[0], in[1], out[2], area})
      .Reshaped(out);
}

Tensor GraphBuilder::LocateMaxima(const Tensor& x, const Window& window, const Shape& out) {
  return OnPictures(x, Locate{window}, out);
}

Tensor GraphBuilder::Frames(const Tensor& x) {
  const Shape& in = x.shape();
  const Shape out = {in[0] * in[2], in[1], in[3], in[4]};
  return Wrap(out, Append(View{}, {WithChannels(x, {})}, ExtentOf(out)));
}

Tensor GraphBuilder::Clips(const Tensor& frames, int clips) {
  const Shape& in = frames.shape();
  const Shape out = {clips, in[1], in[0] / clips, in[2], in[3]};
  return Wrap(out, Append(View{}, {WithChannels(frames, {})}, ExtentOf(out)));
}

Tensor GraphBuilder::Scatter(const Tensor& x, const Tensor& indices, const plan::Scatter& scatter,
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

Tensor GraphBuilder::RnnCell(std::span<const Tensor> inputs, const Shape& out) {
  std::vector<ValueId> values;
  for (const Tensor& input : inputs) values.push_back(WithChannels(input, {}));
  return Wrap(out, Append(Cell{}, std::move(values), ExtentOf(out)));
}

Tensor GraphBuilder::PerChannel(const Tensor& x, Axes channels, Primitive primitive) {
  return PerValue(Wrap(x.shape(), WithChannels(x, channels)), std::move(primitive));
}

Tensor GraphBuilder::PerValue(const Tensor& x, Primitive primitive, Activation activation) {
  const ValueId in = ValueOf(x);
  return Wrap(x.shape(),
              Append(std::move(primitive), {in}, graph_.values[in], std::move(activation)));
}

Tensor GraphBuilder::Activate(const Tensor& x, Activation activation) {
  if (activation.slopes.size() > 1)
    return PerValue(Wrap(x.shape(), WithChannels(x, {})), Affine{}, std::move(activation));
  if (!activation.slopes.empty())
    activation.slopes = std::vector(graph_.values[ValueOf(x)].c, activation.slopes[0]);
  return PerValue(x, Affine{}, std::move(activation));
}

Tensor GraphBuilder::ScaleAndShift(const Tensor& x, float scale, float shift) {
  const int channels = graph_.values[ValueOf(x)].c;
  if (scale == 1 && shift == 0) return x;
  return PerValue(x, Affine{std::vector(channels, scale), std::vector(channels, shift)});
}

Tensor GraphBuilder::Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise,
                             const Shape& out) {
  return CombineAnyShapes(*this, a, b, eltwise, out);
}

Tensor GraphBuilder::CombineAlike(const Tensor& a, const Tensor& b, const Eltwise& eltwise) {
  const Extent extent = graph_.values[ValueOf(a)];
  return Wrap(a.shape(), Append(eltwise, {ValueOf(a), InLayout(ValueOf(b), extent)}, extent));
}

Tensor GraphBuilder::Broadcast(const Tensor& a, const Tensor& b, Axes axes,
                               const Eltwise& eltwise) {
  // A factor for each picture and channel, as in squeeze-and-excitation, leaves `a` as it lies.
  const bool per_picture = axes.first == 0 && axes.end == 2;
  const ValueId first = WithChannels(a, per_picture ? Axes{} : axes);
  const Extent extent = graph_.values[first];
  const ValueId second = InLayout(ValueOf(b), {.n = per_picture ? extent.n : 1, .c = extent.c});
  return Wrap(a.shape(), Append(eltwise, {first, second}, extent));
}

Tensor GraphBuilder::Reorder(const Tensor& x, std::span<const int> order) {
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
    Shape shape = result.shape();
    std::rotate(axes.begin() + target, axes.begin() + now, axes.end());
    std::rotate(shape.begin() + target, shape.begin() + now, shape.end());
    result = Wrap(shape, Append(View{}, {moved}, {.n = extent.pixels(), .c = extent.c}));
  }
  return result;
}

Tensor GraphBuilder::Reverse(const Tensor& x, std::span<const int> axes) {
  const Shape& shape = x.shape();
  const auto picks = [&](int axis) {
    const int length = shape[axis];
    return std::ranges::count(axes, axis) > 0 ? Picks(length, length - 1, -1) : Picks(length);
  };
  if (shape.size() == 4 && std::ranges::all_of(axes, [](int axis) { return axis >= 2; }))
    return Resize(x, {picks(2), picks(3)});
  // The axis becomes the rows of pictures one pixel wide, whose channels are the axes after it.
  const int axis = axes[0];
  const int outer = Count(shape, 0, axis);
  const int inner = Count(shape, axis + 1, static_cast<int>(shape.size()));
  const Tensor rows = Clips(x.Reshaped({outer * shape[axis], inner, 1, 1}), outer);
  const Tensor mirrored =
      Resize(rows.Reshaped({outer, inner, shape[axis], 1}), {picks(axis), Picks(1)});
  return Frames(mirrored.Reshaped(rows.shape())).Reshaped(shape);
}

Tensor GraphBuilder::Join(std::span<const Tensor> parts, int axis, const Shape& out) {
  if (parts.size() == 1) return parts[0];
  const Axes seam = SeamAxes(axis, out);
  std::vector<ValueId> inputs;
  for (const Tensor& part : parts) inputs.push_back(WithChannels(part, seam));
  return Wrap(out, Append(plan::Concat{}, std::move(inputs), ExtentOf(out, seam)));
}

/// Doubles as it goes, as there may be thousands of copies and each part of a join is a step.
Tensor GraphBuilder::Repeat(const Tensor& x, int axis, int times) {
  if (times == 1) return x;
  std::vector parts(2, Repeat(x, axis, times / 2));
  if (times % 2 == 1) parts.push_back(x);
  Shape shape = x.shape();
  shape[axis] *= times;
  return Join(parts, axis, shape);
}

Tensor GraphBuilder::Cut(const Tensor& x, int axis, int offset, const Shape& out) {
  if (out == x.shape()) return x;
  const Axes seam = SeamAxes(axis, out);
  const int first_channel = offset * Count(out, axis + 1, seam.end);
  return Wrap(out,
              Append(plan::Slice{first_channel}, {WithChannels(x, seam)}, ExtentOf(out, seam)));
}

Tensor GraphBuilder::Crop(const Tensor& x, std::span<const int> offsets, const Shape& out) {
  Tensor y = x;
  // Height and width are cut together, which leaves the channels where they lie.
  const int cut_singly = out.size() == 4 ? 2 : static_cast<int>(out.size());
  for (int axis = 0; axis < cut_singly; ++axis) {
    Shape shape = y.shape();
    shape[axis] = out[axis];
    y = Cut(y, axis, offsets[axis], shape);
  }
  return y.shape() == out ? y : Resize(y, {Picks(out[2], offsets[2]), Picks(out[3], offsets[3])});
}

ValueId GraphBuilder::Append(Primitive primitive, std::vector<ValueId> inputs, Extent extent,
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

ValueId GraphBuilder::InLayout(ValueId value, const Extent& to) {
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

ValueId GraphBuilder::WithChannels(const Tensor& x, Axes channels) {
  const Extent wanted = ExtentOf(x.shape(), channels);
  const Extent& present = graph_.values[ValueOf(x)];
  return present.n == wanted.n && present.c == wanted.c ? ValueOf(x) : InLayout(ValueOf(x), wanted);
}

}  // namespace infer::plan
