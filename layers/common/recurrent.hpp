#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers {

/// What LSTM and RNN share: `recurrent_param`, the walk through time, and the products that feed
/// their gates.
///
/// The bottoms are the sequence (steps x streams x ...); its markers (steps x streams), which are
/// 0 where a stream starts afresh and 1 where it goes on; and perhaps an input that is the same at
/// every step (streams x ...). With `expose_hidden` the state comes in further bottoms and leaves
/// in further tops. Otherwise each Forward goes on from the state that the last one left.
///
/// The weights are those for the sequence, the bias, those for the static input if there is one,
/// and those for the hidden state.
///
/// CTPN's dialect has only the sequence for a bottom, starts from zeros on each Forward, and stores
/// the bias last.
class Recurrent : public Lowered, public onnx::Exportable {
 public:
  Arity arity() const override;
  void SetUp(Bottoms bottom) override;
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override;
  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override;
  LayerTraits traits() const override;

 protected:
  enum class Dialect { kBvlc, kCtpn };

  /// Each of the `num_output` units has this many gates, and keeps one or two values of state.
  Recurrent(const Params& layer, int gates, int states, Dialect dialect = Dialect::kBvlc);

  /// Takes all streams one step on: updates the state and writes streams x units outputs.
  /// `gates` is streams x gates x units, before any activation.
  virtual void Step(const float* gates, std::span<const float> markers, float* output) = 0;

  /// The output for rows of hidden states.
  virtual Tensor LowerOutput(plan::Builder& /*plan*/, const Tensor& hidden) const { return hidden; }

  /// Adds to each of the `rows` rows of `y` the product of `matrix` with that row of `x`.
  static void AddProducts(const Blob& matrix, const float* x, int rows, float* y);

  void AddMatrix(int outputs, int inputs);
  void AddBias(int outputs);

  int units() const { return units_; }

  /// Streams x units. State 0 is the hidden one, which feeds the gates.
  Blob& state(std::size_t index) { return states_.at(index); }

 private:
  int exposed() const { return expose_hidden_ ? num_states_ : 0; }
  const Blob& bias() const { return weight(has_markers_ ? 1 : 2); }
  const Blob& hidden_weights() const { return weight(has_markers_ ? (has_static_ ? 3 : 2) : 1); }
  void CheckInputs(Bottoms bottom) const;

  bool has_markers_;  // False for CTPN.
  Params params_;
  int units_;
  int width_;  // The gates of all units.
  int num_states_;
  bool expose_hidden_ = false;
  bool has_static_ = false;
  int steps_ = 0;
  int streams_ = 0;
  std::array<Blob, 2> states_;
  Blob constant_;  // What the bias and the static input give the gates: streams x width.
  Blob gates_;     // Steps x streams x width.
};

}  // namespace infer::layers
