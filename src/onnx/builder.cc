#include "src/onnx/builder.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

namespace infer::onnx {

namespace {

using plan::Slide;

Ints ToInts(std::span<const int> values) { return {values.begin(), values.end()}; }

Ints Each(std::span<const Slide> slides, int Slide::* member) {
  Ints values;
  for (const Slide& slide : slides) values.push_back(slide.*member);
  return values;
}

Ints Joined(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool AllZero(const Ints& values) { return std::ranges::count(values, 0) == std::ssize(values); }

/// Adds zeros around the axes after the channels.
Value Padded(Value x, const Ints& before, const Ints& after) {
  if (AllZero(before) && AllZero(after)) return x;
  return Op("Pad", {x, Joined(Joined({0, 0}, before), Joined({0, 0}, after))});
}

/// How far the last of so many `positions` reaches beyond `length` pixels.
std::int64_t Beyond(const Slide& slide, int positions, int length) {
  return slide.Start(positions - 1) + slide.reach() - length;
}

Value Activated(Value x, const plan::Activation& activation, const Shape& shape) {
  using Kind = plan::Activation::Kind;
  const float parameter = activation.parameter;
  switch (activation.kind) {
    case Kind::kNone:
      break;
    case Kind::kClip:
      if (activation.low == 0 && std::isinf(activation.high)) return Op("Relu", {x});
      return Op("Clip", {x, activation.low, activation.high});
    case Kind::kLeaky: {
      const std::vector<float>& slopes = activation.slopes;
      if (slopes == std::vector{-1.0F}) return Op("Abs", {x});
      if (slopes.size() == 1) return Op("LeakyRelu", {x}, {{"alpha", slopes[0]}});
      Ints dims(shape.size() - 1, 1);
      dims[0] = shape[1];
      return Op("PRelu", {x, Initializer::Of(dims, slopes)});
    }
    case Kind::kSigmoid:
      return Op("Sigmoid", {x});
    case Kind::kTanh:
      return Op("Tanh", {x});
    case Kind::kPower:
      if (parameter == 0.5F) return Op("Sqrt", {x});
      return parameter == -1 ? Op("Reciprocal", {x}) : Op("Pow", {x, parameter});
    case Kind::kExp:
      return Op("Exp", {x});
    case Kind::kLog:
      return Op("Log", {x});
    case Kind::kElu:
      return Op("Elu", {x}, {{"alpha", parameter}});
    case Kind::kSoftplus:
      return Op("Softplus", {x});
    case Kind::kThreshold:
      return Cast(Op("Greater", {x, parameter}), Type::kFloat);
  }
  return x;
}

Value AffineNode(Value x, std::int64_t axis, const Ints& dims, plan::Affine affine) {
  return Op("Affine",
            {x, Initializer::Of(dims, std::move(affine.scale)),
             Initializer::Of(dims, std::move(affine.bias))},
            {{"axis", axis}});
}

}  // namespace

Value Builder::Use(const Tensor& x) {
  const Value reshaped = Op("Reshape", {Value{&graph_, ValueOf(x)}});
  reshaped.array().shape = x.shape();
  return reshaped;
}

Tensor Builder::Result(Value value, const Shape& shape) {
  graph_.arrays[value.id].shape = shape;
  return Wrap(shape, value.id);
}

Initializer Builder::Stored(const Blob& blob, const Shape& shape) const {
  return {ToInts(shape), Weights(blob)->values()};
}

const Initializer* Builder::ConstantBehind(const Tensor& x) const {
  ArrayId array = ValueOf(x);
  for (const Node& node : std::views::reverse(graph_.nodes)) {
    if (node.outputs[0] != array) continue;
    const bool changes_nothing =
        node.type == "Reshape" && graph_.arrays[node.inputs[0]].shape == x.shape();
    if (!changes_nothing && node.type != "Expand") return nullptr;
    array = node.inputs[0];
  }
  const std::optional<Initializer>& constant = graph_.arrays[array].constant;
  return constant ? &*constant : nullptr;
}

int Builder::OpenRows() {
  has_open_rows_ = true;
  return 2 + trace_;
}

Tensor Builder::Literal(const Shape& shape, std::vector<float> values) {
  return Result(
      {&graph_, graph_.Add({.constant = Initializer::Of(ToInts(shape), std::move(values))})},
      shape);
}

Tensor Builder::Convolve(const Tensor& x, const plan::Filter& filter, const Shape& out) {
  const auto with_pixels = [](Shape shape) {  // ONNX needs a spatial axis.
    shape.resize(std::max<std::size_t>(shape.size(), 3), 1);
    return shape;
  };
  const Shape in = with_pixels(x.shape());
  std::vector<Slide> slides(filter.slides.begin(), filter.slides.end());
  slides.resize(in.size() - 2);
  const Ints before = Each(slides, &Slide::pad);
  Ints after = before;
  // In Caffe, a kernel that overhangs the padded input by less than a stride has one position.
  for (std::size_t i = 0; !filter.transposed && i < filter.slides.size(); ++i)
    after[i] = std::max(after[i], Beyond(slides[i], out[2 + i], in[2 + i]));

  std::vector<Operand> inputs = {Use(x.Reshaped(in)),
                                 Stored(*filter.weights, with_pixels(filter.weights->shape()))};
  if (filter.bias != nullptr) inputs.emplace_back(Stored(*filter.bias, {out[1]}));
  const Value y = Op(filter.transposed ? "ConvTranspose" : "Conv", inputs,
                     {{"kernel_shape", Each(slides, &Slide::kernel)},
                      {"strides", Each(slides, &Slide::stride)},
                      {"dilations", Each(slides, &Slide::dilation)},
                      {"pads", Joined(before, after)},
                      {"group", std::int64_t{filter.groups}}});
  return Result(y, with_pixels(out)).Reshaped(out);
}

Tensor Builder::MultiplyRows(const Tensor& x, const Blob& weights, const Blob* bias,
                             bool inputs_first) {
  const int outputs = weights.shape(inputs_first ? 1 : 0);
  std::vector<Operand> inputs = {Use(x), Stored(weights, weights.shape())};
  if (bias != nullptr) inputs.emplace_back(Stored(*bias, {outputs}));
  return Result(Op("Gemm", inputs, {{"transB", std::int64_t{inputs_first ? 0 : 1}}}),
                {x.shape()[0], outputs});
}

// Runtimes disagree on `ceil_mode`, and none drops a last window quite as Caffe does. So this
// rounds down, and pads the far end by as much as a window may overhang.
std::vector<Value> Builder::AddPooling(const Tensor& x, const plan::PoolingWindows& windows,
                                       const Shape& out, int outputs) {
  const std::span slides = windows.slides;
  Ints before = Each(slides, &Slide::pad);
  Ints counted;  // The padding at the far end that an average counts,
  Ints beyond;   // and the rest.
  Ints empty;    // Windows that lie wholly beyond the input, and give zeros.
  bool whole = true;
  for (std::size_t i = 0; i < slides.size(); ++i) {
    const Slide& slide = slides[i];
    const int length = x.shape()[2 + i];
    const int filled = slide.PositionsOver(length - 1, out[2 + i]).end;
    std::int64_t after = std::max<std::int64_t>(slide.pad, Beyond(slide, filled, length));
    if (any_size_) after = windows.overhangs[i];
    if (after >= slide.kernel || (outputs > 1 && filled < out[2 + i]))
      throw plan::NoSuchForm("its last window can lie wholly beyond the input");
    counted.push_back(std::min<std::int64_t>(after, slide.pad));
    beyond.push_back(after - counted.back());
    empty.push_back(out[2 + i] - filled);
    whole = whole && slide.kernel == length && slide.pad == 0 && out[2 + i] == 1;
  }

  Value input = Use(x);
  Ints after(slides.size());
  std::ranges::transform(counted, beyond, after.begin(), std::plus());
  Attributes attributes = {{"kernel_shape", Each(slides, &Slide::kernel)},
                           {"strides", Each(slides, &Slide::stride)}};
  const bool average = windows.kind == plan::Pooling::Kind::kAverage;
  if (average) attributes["count_include_pad"] = std::int64_t{AllZero(beyond) ? 1 : 0};
  if (average && !AllZero(beyond)) {
    input = Padded(input, std::exchange(before, Ints(slides.size())), counted);
    after = beyond;
  }
  attributes["pads"] = Joined(before, after);
  std::vector<Value> results =
      Op(outputs, average ? "AveragePool" : "MaxPool", {input}, std::move(attributes));
  graph_.nodes.back().pools_whole_input = whole && outputs == 1;
  results[0] = Padded(results[0], Ints(slides.size()), empty);
  return results;
}

Tensor Builder::Pool(const Tensor& x, const plan::PoolingWindows& windows, const Shape& out) {
  return Result(AddPooling(x, windows, out, 1)[0], out);
}

std::pair<Tensor, Tensor> Builder::PoolWithMask(const Tensor& x,
                                                const plan::PoolingWindows& windows,
                                                const Shape& out) {
  const std::vector<Value> results = AddPooling(x, windows, out, 2);
  const Value input = Use(x);
  // ONNX counts through all channels and pictures.
  const Value index = Op("Mod", {results[1], Length(input, 2) * Length(input, 3)});
  return {Result(results[0], out), Result(Cast(index, Type::kFloat), out)};
}

Tensor Builder::PerChannel(const Tensor& x, plan::Axes channels, plan::Primitive primitive) {
  const Shape& shape = x.shape();
  const int rank = static_cast<int>(shape.size());
  const std::int64_t first = std::min(channels.first, rank);
  Ints axes(std::min(channels.end, rank) - first);
  std::iota(axes.begin(), axes.end(), first);
  if (const auto* shuffle = std::get_if<plan::Shuffle>(&primitive)) {
    Shape split = shape;
    split[1] /= shuffle->groups;
    split.insert(split.begin() + 1, shuffle->groups);
    Shape order(split.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[1], order[2]);
    return Reorder(x.Reshaped(split), order).Reshaped(shape);
  }
  const Value input = Use(x);
  if (auto* affine = std::get_if<plan::Affine>(&primitive))
    return Result(AffineNode(input, first, ToInts(std::span(shape).subspan(first, axes.size())),
                             std::move(*affine)),
                  shape);
  if (const auto* lrn = std::get_if<plan::Lrn>(&primitive)) {
    return Result(Op("LRN", {input},
                     {{"size", std::int64_t{lrn->size}},
                      {"alpha", lrn->alpha},
                      {"beta", lrn->beta},
                      {"bias", lrn->k}}),
                  shape);
  }
  if (const auto* normalize = std::get_if<plan::Normalize>(&primitive))
    return Result(
        input / Op("Sqrt", {Op("ReduceSumSquare", {input}, {{"axes", axes}}) + normalize->eps}),
        shape);
  if (!std::holds_alternative<plan::Softmax>(primitive)) throw plan::NoSuchForm("");
  return Result(Op("Softmax", {input}, {{"axis", first}}), shape);
}

Tensor Builder::Activate(const Tensor& x, plan::Activation activation) {
  return Result(Activated(Use(x), activation, x.shape()), x.shape());
}

Tensor Builder::ScaleAndShift(const Tensor& x, float scale, float shift) {
  if (scale == 1 && shift == 0) return x;
  return Result(AffineNode(Use(x), 0, {}, {{scale}, {shift}}), x.shape());
}

Tensor Builder::Combine(const Tensor& a, const Tensor& b, const plan::Eltwise& eltwise,
                        const Shape& out) {
  using Kind = plan::Eltwise::Kind;
  if (eltwise.kind != Kind::kSum)
    return Result(Op(eltwise.kind == Kind::kMax ? "Max" : "Mul", {Use(a), Use(b)}), out);
  const Value first = Use(ScaleAndShift(a, eltwise.first_coefficient, 0));
  if (eltwise.second_coefficient == -1) return Result(first - Use(b), out);
  return Result(first + Use(ScaleAndShift(b, eltwise.second_coefficient, 0)), out);
}

Tensor Builder::Broadcast(const Tensor& a, const Tensor& b, plan::Axes axes,
                          const plan::Eltwise& eltwise) {
  Shape shape = b.shape();
  shape.insert(shape.end(), a.shape().size() - axes.end, 1);
  return Combine(a, b.Reshaped(shape), eltwise, a.shape());
}

Tensor Builder::Reorder(const Tensor& x, std::span<const int> order) {
  if (std::ranges::is_sorted(order)) return x;
  Shape out;
  for (const int axis : order) out.push_back(x.shape()[axis]);
  return Result(Transpose(Use(x), ToInts(order)), out);
}

Tensor Builder::Reverse(const Tensor& x, std::span<const int> axes) {
  if (axes.empty()) return x;
  const Ints last(axes.size(), -1);
  return Result(Op("Slice", {Use(x), last, Ints(axes.size(), -kEnd), ToInts(axes), last}),
                x.shape());
}

Tensor Builder::Join(std::span<const Tensor> parts, int axis, const Shape& out) {
  if (parts.size() == 1) return parts[0];
  std::vector<Operand> inputs;
  for (const Tensor& part : parts) inputs.emplace_back(Use(part));
  return Result(onnx::Concat(inputs, axis), out);
}

Tensor Builder::Repeat(const Tensor& x, int axis, int times) {
  Shape out = x.shape();
  Ints repeats(out.size(), 1);
  repeats[axis] = times;
  out[axis] *= times;
  return Result(Op("Tile", {Use(x), repeats}), out);
}

Tensor Builder::Cut(const Tensor& x, int axis, int offset, const Shape& out) {
  const Value part = Op("Cut", {Use(x)}, {{"axis", std::int64_t{axis}}});
  graph_.nodes.back().offset = offset;
  return Result(part, out);
}

Tensor Builder::Crop(const Tensor& x, std::span<const int> offsets, const Shape& out) {
  Tensor y = x;
  for (int axis = 0; axis < std::ssize(out); ++axis) {
    Shape shape = y.shape();
    shape[axis] = out[axis];
    y = Cut(y, axis, offsets[axis], shape);
  }
  return y;
}

}  // namespace infer::onnx
