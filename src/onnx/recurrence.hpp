#pragma once

#include <optional>
#include <span>
#include <vector>

#include "src/onnx/graph.hpp"

namespace infer::onnx {

/// The weights of Caffe's LSTM or RNN, whose rows are those of all gates in Caffe's order.
struct Recurrence {
  bool is_lstm;
  int units;
  std::vector<float> input_weights;
  std::span<const float> hidden_weights;
  std::span<const float> bias;
};

/// Runs over `x`, which is steps x streams x values, as one LSTM or RNN node. A stream starts
/// afresh wherever `markers` has a 0. `states` are those before the first step, each 1 x streams x
/// units. Returns the hidden state of each step and, if there are `states`, those after the last.
std::vector<Value> Recur(Value x, std::optional<Value> markers, std::span<const Value> states,
                         const Recurrence& recurrence);

}  // namespace infer::onnx
