// Convolution with vectors along the pixels, for groups with too few outputs to fill one.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// kOutputs channels from `output` on, of kVectors vectors of pixels from `x` on.
template <int kOutputs, int kVectors>
HWY_INLINE void PlanarTile(const PlanarRow& row, std::size_t output, std::ptrdiff_t x) {
  Vector sums[kOutputs][kVectors];
  INFER_UNROLL
  for (int i = 0; i < kOutputs * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(kTag);
  for (const PlanarRow::Line& line : row.lines) {
    const float* in = line.in + row.in_shift + x;
    const float* weights = line.weights + row.weight_shift + output;
    for (const std::ptrdiff_t tap : row.taps) {
      Vector w[kOutputs];
      INFER_UNROLL
      for (int o = 0; o < kOutputs; ++o) w[o] = Splat(weights[o]);
      INFER_UNROLL
      for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        Vector pixels = WholeVector::Load(in + tap + v * kLanes);
        if (kOutputs > 1) pixels = InRegister(pixels);
        INFER_UNROLL
        for (int o = 0; o < kOutputs; ++o) sums[o][v] = hn::MulAdd(pixels, w[o], sums[o][v]);
      }
      weights += row.outputs.size();
    }
  }
  INFER_UNROLL
  for (int o = 0; o < kOutputs; ++o) {
    float* out = row.out + row.outputs[output + o] + x;
    INFER_UNROLL
    for (std::ptrdiff_t v = 0; v < kVectors; ++v) WholeVector::Store(sums[o][v], out + v * kLanes);
  }
}

/// The widest tiles that fit, and then ever narrower ones.
template <int kOutputs, int kVectors>
HWY_INLINE void PlanarTiles(const PlanarRow& row, std::size_t output, int x) {
  for (; x + kVectors * kLanes <= row.width; x += kVectors * kLanes)
    PlanarTile<kOutputs, kVectors>(row, output, x);
  if constexpr (kVectors > 1) PlanarTiles<kOutputs, kVectors / 2>(row, output, x);
}

inline void Planar(const PlanarRow& shared_row) {
  const PlanarRow row = shared_row;  // Copied so that the compiler need not assume aliasing.
  constexpr int kMostOutputs = 4;
  for (std::size_t output = 0; output < row.outputs.size(); output += kMostOutputs) {
    const auto count = std::min<std::size_t>(kMostOutputs, row.outputs.size() - output);
    WithConstant<kMostOutputs>(static_cast<int>(count), [&](auto outputs) HWY_ATTR {
      constexpr int kVectors = std::min(8, (kRegisters - 1) / outputs.value - 1);
      PlanarTiles<outputs.value, kVectors>(row, output, 0);
    });
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
