#include <cmath>
#include <memory>

#include "layers/common/recurrent.hpp"

namespace infer::layers::lstm {
namespace {

float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

/// Long short-term memory. The gates are input, forget, output and candidate, in that order, and
/// the states are the hidden one, which is also the output, and the cell.
class Lstm final : public Recurrent {
 public:
  using Recurrent::Dialect;

  explicit Lstm(const Params& layer, Dialect dialect = Dialect::kBvlc)
      : Recurrent(layer, /*gates=*/4, /*states=*/2, dialect) {}

 private:
  void Step(const float* gates, std::span<const float> markers, float* output) override {
    float* hidden = state(0).mutable_cpu_data();
    float* cell = state(1).mutable_cpu_data();
    const std::ptrdiff_t width = units();
    for (const float marker : markers) {
      for (int unit = 0; unit < width; ++unit, ++cell) {
        const auto gate = [&](int which) { return gates[which * width + unit]; };
        const float kept = marker == 0 ? 0 : marker * Sigmoid(gate(1)) * *cell;
        *cell = kept + Sigmoid(gate(0)) * std::tanh(gate(3));
        *output++ = *hidden++ = Sigmoid(gate(2)) * std::tanh(*cell);
      }
      gates += 4 * width;
    }
  }
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<Lstm>("LSTM");
  registry.factories["Lstm"] = [](const Params& layer) {
    return std::make_unique<Lstm>(layer, Lstm::Dialect::kCtpn);
  };
}

}  // namespace infer::layers::lstm
