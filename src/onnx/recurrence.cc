#include "src/onnx/recurrence.hpp"

#include <algorithm>
#include <cstddef>

namespace infer::onnx {

namespace {

/// From Caffe's input, forget, output and candidate gates to ONNX's order, which has the output
/// second.
std::vector<float> InOnnxOrder(std::span<const float> rows, bool is_lstm) {
  std::vector<float> ordered(rows.begin(), rows.end());
  const std::ptrdiff_t gate = std::ssize(ordered) / 4;
  if (is_lstm)
    std::swap_ranges(ordered.begin() + gate, ordered.begin() + 2 * gate,
                     ordered.begin() + 2 * gate);
  return ordered;
}

std::vector<Value> AddNode(Value x, Value lengths, std::span<const Value> states,
                           const Recurrence& by) {
  const std::int64_t gates = std::ssize(by.bias);
  std::vector<float> biases = InOnnxOrder(by.bias, by.is_lstm);
  biases.resize(2 * biases.size());  // ONNX has a second bias, for the hidden state.
  std::vector<Operand> inputs = {
      x,
      Initializer::Of({1, gates, std::ssize(by.input_weights) / gates},
                      InOnnxOrder(by.input_weights, by.is_lstm)),
      Initializer::Of({1, gates, by.units}, InOnnxOrder(by.hidden_weights, by.is_lstm)),
      Initializer::Of({1, 2 * gates}, std::move(biases))};
  if (!states.empty()) inputs.emplace_back(lengths);
  inputs.insert(inputs.end(), states.begin(), states.end());
  std::vector<Value> results = Op(1 + static_cast<int>(states.size()), by.is_lstm ? "LSTM" : "RNN",
                                  inputs, {{"hidden_size", std::int64_t{by.units}}});
  results[0] = Op("Squeeze", {results[0], Ints{1}});
  return results;
}

}  // namespace

// ONNX cannot reset a state midway. So each run of steps from a marker of 0 to the next becomes a
// sequence of its own. Indices count through the steps of one stream after another.
std::vector<Value> Recur(Value x, std::optional<Value> markers, std::span<const Value> states,
                         const Recurrence& recurrence) {
  if (!markers) return AddNode(x, {}, states, recurrence);
  const Value steps = Length(x, 0);
  const Value streams = Length(x, 1);
  const Value total = steps * streams;
  const Value indices = Count(total);
  const Value going_on = Reshape(Transpose(*markers, {1, 0}), Ints{-1});
  const Value is_first = Op("Equal", {Op("Mod", {indices, steps}), 0});
  const Value begins = Op("Or", {is_first, Op("Equal", {going_on, 0.0F})});
  const Value starts = Reshape(Op("NonZero", {begins}), Ints{-1});
  const Value run = Op("CumSum", {Cast(begins, Type::kInt64), 0}) - 1;

  // What lies past the end of a run is computed too, but never read.
  const Value rows = Reshape(Transpose(x, {1, 0, 2}), Concat({total, Ints{-1}}));
  const Value positions = Unsqueeze(Count(steps), 1) + starts;
  const Value sequences = Gather(rows, Op("Min", {positions, total - 1}));
  std::vector<Value> first_states;
  for (const Value state : states) {
    const Value of_stream = Gather(state, starts / steps, 1);
    first_states.push_back(of_stream * Unsqueeze(Gather(going_on, starts), 1));
  }
  const Value lengths = Cast(Concat({Part(starts, 0, 1, kEnd), total}) - starts, Type::kInt32);
  std::vector<Value> results = AddNode(sequences, lengths, first_states, recurrence);

  const Value step_in_run = indices - Gather(starts, run);
  const Value hidden =
      Op("GatherND", {results[0], Concat({Unsqueeze(step_in_run, 1), Unsqueeze(run, 1)}, 1)});
  results[0] = Transpose(Reshape(hidden, Concat({streams, steps, Ints{-1}})), {1, 0, 2});
  const Value last_runs = Gather(run, (Count(streams) + 1) * steps - 1);
  for (Value& state : std::span(results).subspan(1)) state = Gather(state, last_runs, 1);
  return results;
}

}  // namespace infer::onnx
