// The step of an RNN or an LSTM, after its matrix products.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

inline void Cell(const CellStreams& job) {
  for (int stream = 0; stream < job.streams; ++stream) {
    const float marker = *job.markers.at(stream);
    ForEachVector(job.units, [&](int unit, auto lanes) HWY_ATTR {
      const auto gate = [&](int which) HWY_ATTR {
        const int channel = which * job.units + unit;
        return hn::MulAdd(Splat(marker), lanes.Load(job.recurrent.at(stream, channel)),
                          lanes.Load(job.fed.at(stream, channel)));
      };
      float* out = job.sink.at(stream, unit);
      if (job.memory.data == nullptr) return lanes.Store(Tanh(gate(0)), out);
      Vector memory = hn::Mul(Sigmoid(gate(0)), Tanh(gate(3)));
      if (marker != 0) {
        memory = hn::MulAdd(hn::Mul(Splat(marker), Sigmoid(gate(1))),
                            lanes.Load(job.memory.at(stream, unit)), memory);
      }
      lanes.Store(hn::Mul(Sigmoid(gate(2)), Tanh(memory)), out);
      lanes.Store(memory, out + job.units);
    });
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
