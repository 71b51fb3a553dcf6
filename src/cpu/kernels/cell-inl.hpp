// The step of an RNN or an LSTM, after its matrix products.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

inline void Cell(const CellStreams& job) {
  constexpr Sink kSigmoid{.activation = plan::Activation::Kind::kSigmoid};
  constexpr Sink kTanh{.activation = plan::Activation::Kind::kTanh};
  for (int stream = 0; stream < job.streams; ++stream) {
    const float marker = *job.markers.at(stream);
    ForEachVector(job.units, [&](int unit, auto lanes) HWY_ATTR {
      const auto gate = [&](int which, const Sink& activation) HWY_ATTR {
        const int channel = which * job.units + unit;
        return ApplyTranscendental(
            hn::MulAdd(Splat(marker), lanes.Load(job.recurrent.at(stream, channel)),
                       lanes.Load(job.fed.at(stream, channel))),
            activation);
      };
      float* out = job.sink.at(stream, unit);
      if (job.memory.data == nullptr) return lanes.Store(gate(0, kTanh), out);
      Vector memory = hn::Mul(gate(0, kSigmoid), gate(3, kTanh));
      if (marker != 0) {
        memory = hn::MulAdd(hn::Mul(Splat(marker), gate(1, kSigmoid)),
                            lanes.Load(job.memory.at(stream, unit)), memory);
      }
      lanes.Store(hn::Mul(gate(2, kSigmoid), ApplyTranscendental(memory, kTanh)), out);
      lanes.Store(memory, out + job.units);
    });
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
