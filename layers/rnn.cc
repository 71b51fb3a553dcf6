#include <cmath>

#include "layers/common/recurrent.hpp"

namespace infer::layers::rnn {
namespace {

/// hidden = tanh(the one gate), and output = tanh(W hidden + bias). W and that bias are the last
/// two weights.
class Rnn final : public Recurrent {
 public:
  explicit Rnn(const Params& layer) : Recurrent(layer, /*gates=*/1, /*states=*/1) {}

  void SetUp(Bottoms bottom) override {
    Recurrent::SetUp(bottom);
    AddMatrix(units(), units());
    AddBias(units());
  }

 private:
  const Blob& output_weights() const { return weight(blobs().size() - 2); }
  const Blob& output_bias() const { return weight(blobs().size() - 1); }

  void Step(const float* gates, std::span<const float> markers, float* output) override {
    const std::span hidden = state(0).mutable_cpu_span();
    const std::span bias = output_bias().cpu_span();
    for (std::size_t i = 0; i < hidden.size(); ++i) {
      hidden[i] = std::tanh(gates[i]);
      output[i] = bias[i % bias.size()];
    }
    AddProducts(output_weights(), hidden.data(), std::ssize(markers), output);
    for (float& y : std::span(output, hidden.size())) y = std::tanh(y);
  }

  Tensor LowerOutput(plan::Builder& plan, const Tensor& hidden) const override {
    return plan.Tanh(plan.InnerProduct(hidden, output_weights(), &output_bias()));
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Rnn>("RNN"); }

}  // namespace infer::layers::rnn
