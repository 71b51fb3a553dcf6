#include "layers/common/recurrent.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "layers/common/fields.hpp"
#include "src/onnx/recurrence.hpp"
#include "src/plan/graph_builder.hpp"

namespace infer::layers {
namespace {

/// Adds to `y` the dot products of `x` with kOutputs adjacent rows of weights. The compiler may not
/// reorder a sum of floats, so each is kept in lanes, which it can turn into vectors.
template <int kOutputs>
void AddDots(const float* w, const float* x, std::ptrdiff_t length, float* y) {
  constexpr int kLanes = 8;
  using Lanes = std::array<float, kLanes>;
  std::array<Lanes, kOutputs> sums{};
  std::ptrdiff_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    for (int o = 0; o < kOutputs; ++o) {
      for (int lane = 0; lane < kLanes; ++lane)
        sums[o][lane] += w[o * length + i + lane] * x[i + lane];
    }
  }
  for (int o = 0; o < kOutputs; ++o) {
    const float rest = std::inner_product(x + i, x + length, w + o * length + i, 0.0F);
    y[o] += std::accumulate(sums[o].begin(), sums[o].end(), rest);
  }
}

/// Swaps the first two of three axes.
Tensor Swapped(plan::Builder& plan, const Tensor& x) {
  if (x.shape()[0] > 1 && x.shape()[1] > 1) return plan.Permute(x, {1, 0, 2});
  return x.Reshaped({x.shape()[1], x.shape()[0], x.shape()[2]});
}

/// Whether the markers are known to be 0 at the first step, and 1 from then on.
bool StartOnlyAtFirstStep(const onnx::Builder& onnx, const Tensor& markers) {
  const onnx::Initializer* constant = onnx.ConstantBehind(markers);
  if (constant == nullptr || constant->dims.size() != 2 || constant->dims[0] != markers.shape()[0])
    return false;
  const std::span values = constant->values();
  const std::size_t row = constant->dims[1];
  return std::ranges::all_of(values.first(row), [](float marker) { return marker == 0; }) &&
         std::ranges::all_of(values.subspan(row), [](float marker) { return marker == 1; });
}

}  // namespace

Recurrent::Recurrent(const Params& layer, int gates, int states, Dialect dialect)
    : has_markers_(dialect == Dialect::kBvlc),
      params_(layer.block(has_markers_ ? "recurrent_param" : "lstm_param")),
      units_(ReadAtLeast(params_, "num_output", 1)),
      width_(internal::CheckedLength(std::int64_t{gates} * units_)),
      num_states_(states) {
  ReserveFillers(params_, {"weight_filler", "bias_filler"});
  if (has_markers_) {
    expose_hidden_ = params_.get("expose_hidden", false);
    params_.Ignore({"debug_info"});
  } else {
    params_.Ignore({"clipping_threshold", "batch_size"});
  }
}

Arity Recurrent::arity() const {
  if (!has_markers_) return {};
  return {.min_bottoms = 2 + exposed(), .max_bottoms = 3 + exposed(), .min_tops = 1 + exposed()};
}

void Recurrent::SetUp(Bottoms bottom) {
  has_static_ = std::ssize(bottom) > 2 + exposed();
  CheckInputs(bottom);
  AddMatrix(width_, bottom[0]->count(2));
  if (has_markers_) AddBias(width_);
  if (has_static_) AddMatrix(width_, bottom[2]->count(1));
  AddMatrix(width_, units_);
  if (!has_markers_) AddBias(width_);
}

void Recurrent::CheckInputs(Bottoms bottom) const {
  const Shape& x = bottom[0]->shape();
  if (x.size() < 3) {
    throw Error("the input must be steps x streams x values, but has shape " + Dimensions(x));
  }
  if (has_markers_ && bottom[1]->shape() != Shape{x[0], x[1]}) {
    throw Error(fmt::format("an input of shape {} needs sequence markers of shape {}x{}, not {}",
                            Dimensions(x), x[0], x[1], Dimensions(bottom[1]->shape())));
  }
  if (has_static_ && (bottom[2]->num_axes() < 2 || bottom[2]->shape(0) != x[1])) {
    throw Error(fmt::format("the static input must be {} streams x values, but has shape {}", x[1],
                            Dimensions(bottom[2]->shape())));
  }
}

void Recurrent::Reshape(Bottoms bottom, Tops top) {
  CheckInputs(bottom);
  const auto check_row = [](const Blob& x, int axis, const Blob& matrix) {
    if (x.count(axis) == matrix.shape(1)) return;
    throw Error(fmt::format("an input of shape {} has {} values a stream, but the weights take {}",
                            Dimensions(x.shape()), x.count(axis), matrix.shape(1)));
  };
  check_row(*bottom[0], 2, weight(0));
  if (has_static_) check_row(*bottom[2], 1, weight(2));

  steps_ = bottom[0]->shape(0);
  streams_ = bottom[0]->shape(1);
  const Shape state_shape = {1, streams_, units_};
  for (const Blob* given : bottom.last(exposed())) {
    if (given->shape() == state_shape) continue;
    throw Error(fmt::format("the initial state must have shape {}, not {}", Dimensions(state_shape),
                            Dimensions(given->shape())));
  }
  for (int s = 0; s < num_states_; ++s) state(s).Reshape({streams_, units_});
  constant_.Reshape({streams_, width_});
  gates_.Reshape({steps_, streams_, width_});
  top[0]->Reshape({steps_, streams_, units_});
  for (Blob* last : top.subspan(1)) last->Reshape(state_shape);
}

void Recurrent::Forward_cpu(Bottoms bottom, Tops top) {
  for (int s = 0; s < exposed(); ++s) {
    std::ranges::copy(bottom.last(exposed())[s]->cpu_span(), state(s).mutable_cpu_data());
  }
  for (int s = 0; !has_markers_ && s < num_states_; ++s)
    std::ranges::fill(state(s).mutable_cpu_span(), 0.0F);
  const std::vector<float> going_on(has_markers_ ? 0 : streams_, 1);

  // Whatever does not depend on the state is computed for all steps at once.
  float* to = constant_.mutable_cpu_data();
  for (int n = 0; n < streams_; ++n) to = std::ranges::copy(bias().cpu_span(), to).out;
  if (has_static_) {
    AddProducts(weight(2), bottom[2]->cpu_data(), streams_, constant_.mutable_cpu_data());
  }
  to = gates_.mutable_cpu_data();
  for (int t = 0; t < steps_; ++t) to = std::ranges::copy(constant_.cpu_span(), to).out;
  AddProducts(weight(0), bottom[0]->cpu_data(), steps_ * streams_, gates_.mutable_cpu_data());

  float* hidden = state(0).mutable_cpu_data();
  for (std::ptrdiff_t t = 0; t < steps_; ++t) {
    const std::span markers =
        has_markers_ ? bottom[1]->cpu_span().subspan(t * streams_, streams_) : std::span(going_on);
    for (std::ptrdiff_t n = 0; n < streams_; ++n) {
      for (float& value : std::span(hidden + n * units_, units_)) value *= markers[n];
    }
    float* gates = gates_.mutable_cpu_data() + t * constant_.count();
    AddProducts(hidden_weights(), hidden, streams_, gates);
    Step(gates, markers, top[0]->mutable_cpu_data() + t * state(0).count());
  }

  for (int s = 0; s < exposed(); ++s) {
    std::ranges::copy(state(s).cpu_span(), top[1 + s]->mutable_cpu_data());
  }
}

// Each stream is a pixel with all its steps along the channels. So a step's part is a view, and
// its result is written straight into the sequence.
void Recurrent::Lower(Ops& ops, BottomTensors bottom, TopTensors top) const {
  auto& plan = plan::GraphBuilder::Of(ops);
  const auto part = [&](const Tensor& x, int index, int size) {
    return plan.Cut(x, 1, index * size, {x.shape()[0], size});
  };
  const int rows = streams_ * steps_;
  const int inputs = weight(0).shape(1);
  const Tensor x = Swapped(plan, bottom[0].Reshaped({steps_, streams_, inputs}));
  const Tensor fed = plan.InnerProduct(x.Reshaped({rows, inputs}), weight(0), &bias())
                         .Reshaped({streams_, steps_ * width_});
  const auto filled = [&](int length, float value) {
    return plan.Literal({streams_, length}, std::vector(std::size_t{1} * streams_ * length, value));
  };
  const Tensor markers =
      has_markers_
          ? Swapped(plan, bottom[1].Reshaped({steps_, streams_, 1})).Reshaped({streams_, steps_})
          : filled(steps_, 1);
  Tensor constant;
  if (has_static_) {
    constant = plan.InnerProduct(bottom[2].Reshaped({streams_, weight(2).shape(1)}), weight(2));
  }

  std::vector<Tensor> states;
  states.reserve(num_states_);
  for (int s = 0; s < num_states_; ++s) {
    states.push_back(expose_hidden_ ? bottom.last(num_states_)[s].Reshaped({streams_, units_})
                     : has_markers_ ? plan.ReadState(states_.at(s))
                                    : filled(units_, 0));
  }
  const int kept = num_states_ * units_;
  std::vector<Tensor> history;
  for (int t = 0; t < steps_; ++t) {
    std::vector operands = {part(fed, t, width_), plan.InnerProduct(states[0], hidden_weights()),
                            part(markers, t, 1)};
    if (has_static_) operands[0] = plan.CombineAlike(operands[0], constant, {});
    operands.insert(operands.end(), states.begin() + 1, states.end());
    history.push_back(plan.RnnCell(operands, {streams_, kept}));
    for (int s = 0; s < num_states_; ++s) states[s] = part(history.back(), s, units_);
  }

  const Tensor all = plan.Join(history, 1, {streams_, steps_ * kept}).Reshaped({rows, kept});
  const Tensor y = LowerOutput(plan, part(all, 0, units_));
  top[0] = Swapped(plan, y.Reshaped({streams_, steps_, units_}));
  for (int s = 0; s < num_states_; ++s) {
    if (expose_hidden_) {
      top[1 + s] = states[s].Reshaped(top[1 + s].shape());
    } else if (has_markers_) {
      plan.WriteState(states_.at(s), states[s]);
    }
  }
}

void Recurrent::Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const {
  onnx::Recurrence recurrence{
      num_states_ == 2, units_, {}, hidden_weights().cpu_span(), bias().cpu_span()};
  onnx::Value x = onnx.Use(bottom[0].Reshaped({steps_, streams_, weight(0).shape(1)}));
  std::vector<const Blob*> matrices = {&weight(0)};
  if (has_static_) {  // It becomes further values of each step.
    const onnx::Value fixed = onnx.Use(bottom[2].Reshaped({streams_, weight(2).shape(1)}));
    x = onnx::Concat(
        {x, onnx::Op("Expand", {fixed, onnx::Concat({Length(x, 0), onnx::Ints{1, 1}})})}, 2);
    x.array().shape = {steps_, streams_, weight(0).shape(1) + weight(2).shape(1)};
    matrices.push_back(&weight(2));
  }
  for (std::size_t gate = 0; std::cmp_less(gate, width_); ++gate) {
    for (const Blob* matrix : matrices) {
      const std::size_t length = matrix->shape(1);
      std::ranges::copy(matrix->cpu_span().subspan(gate * length, length),
                        std::back_inserter(recurrence.input_weights));
    }
  }
  std::vector<onnx::Value> states;
  for (const Tensor& state : bottom.last(exposed())) states.push_back(onnx.Use(state));

  std::optional<onnx::Value> markers;
  if (has_markers_ && (expose_hidden_ || !StartOnlyAtFirstStep(onnx, bottom[1])))
    markers = onnx.Use(bottom[1]);
  if (markers && !expose_hidden_) {
    onnx.Warn(
        "in ONNX, each run starts from a state of zeros. To carry the state from one run to the "
        "next, set expose_hidden");
  }
  const std::vector<onnx::Value> results = Recur(x, markers, states, recurrence);
  top[0] = LowerOutput(onnx, onnx.Result(results[0], top[0].shape()));
  for (std::size_t i = 1; i < top.size(); ++i) top[i] = onnx.Result(results[i], top[i].shape());
}

LayerTraits Recurrent::traits() const {
  double total = 0;
  for (std::size_t i = 0; i < blobs().size(); ++i) {
    const double uses = has_static_ && i == 2 ? 1 : steps_;
    if (weight(i).num_axes() == 2) total += uses * streams_ * weight(i).count();
  }
  return {.form = Form::kLowered, .multiply_adds = total};
}

void Recurrent::AddProducts(const Blob& matrix, const float* x, int rows, float* y) {
  // A few rows of weights stay in the first cache while they meet a band of `x` in the second.
  constexpr int kOutputs = 4;
  constexpr int kBand = 32;
  const std::ptrdiff_t outputs = matrix.shape(0);
  const std::ptrdiff_t inputs = matrix.shape(1);
  const float* w = matrix.cpu_data();
  for (std::ptrdiff_t first = 0; first < rows; first += kBand) {
    const std::ptrdiff_t end = std::min<std::ptrdiff_t>(first + kBand, rows);
    for (std::ptrdiff_t o = 0; o < outputs;) {
      const bool whole = o + kOutputs <= outputs;
      const auto add_dots = whole ? AddDots<kOutputs> : AddDots<1>;
      for (std::ptrdiff_t row = first; row < end; ++row) {
        add_dots(w + o * inputs, x + row * inputs, inputs, y + row * outputs + o);
      }
      o += whole ? kOutputs : 1;
    }
  }
}

void Recurrent::AddMatrix(int outputs, int inputs) {
  AddWeight({outputs, inputs}, params_.block("weight_filler"));
}

void Recurrent::AddBias(int outputs) { AddWeight({outputs}, params_.block("bias_filler")); }

}  // namespace infer::layers
