// Work on each value by itself, with any activation.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Sends `compute(pixel, channel, lanes)` for each vector of each pixel through the sink.
template <class Compute>
HWY_INLINE void ForEachValue(int pixels, int channels, const Sink& shared_sink,
                             const Compute& compute) {
  const Sink sink = shared_sink;  // Copied so that the compiler need not assume aliasing.
  const bool before_emit = sink.activation >= plan::Activation::Kind::kSigmoid;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
      Vector result = compute(pixel, channel, lanes);
      if (before_emit) result = Activate(result, sink.activation, sink.parameter);
      Emit<1>(&result, sink, pixel, channel, lanes);
    });
  }
}

inline void AffineInOnePass(Source in, const float* scale, int pixels, int channels,
                            const Sink& sink) {
  const float* bias = sink.bias;
  ForEachValue(pixels, channels, sink, [=](int pixel, int channel, auto lanes) HWY_ATTR {
    const Vector x = lanes.Load(in.at(pixel, channel));
    if (scale == nullptr) return x;
    return hn::MulAdd(x, lanes.Load(scale + channel), lanes.Load(bias + channel));
  });
}

inline void Affine(Source in, const float* scale, int pixels, int channels, const Sink& sink) {
  if (sink.activation != plan::Activation::Kind::kPower || IsSimpleExponent(sink.parameter))
    return AffineInOnePass(in, scale, pixels, channels, sink);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    AffineInOnePass(in.From(pixel), scale, 1, channels, {sink.at(pixel), sink.stride, sink.bias});
    RaiseRun(sink.at(pixel), channels, sink.parameter);
  }
}

inline bool ScaleRows(float* values, int rows, int width, const float* scales) {
  Vector poison = hn::Zero(kTag);  // Zero times x is NaN unless x is finite.
  for (int row = 0; row < rows; ++row, values += width) {
    for (int column = 0; column < width; column += kLanes) {
      Vector x = WholeVector::Load(values + column);
      if (scales != nullptr) {
        x = hn::Mul(x, WholeVector::Load(scales + column));
        WholeVector::Store(x, values + column);
      }
      poison = hn::Or(poison, hn::Mul(x, hn::Zero(kTag)));
    }
  }
  return hn::AllFalse(kTag, hn::IsNaN(poison));
}

/// The usual Eltwise, without any choice inside its loop.
HWY_INLINE void WeightedSum(const plan::Eltwise& sum, Source first, Source second, int pixels,
                            int channels, const Sink& sink) {
  const Vector of_first = Splat(sum.first_coefficient), of_second = Splat(sum.second_coefficient);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const float *a = first.at(pixel), *b = second.at(pixel);
    float* to = sink.at(pixel);
    ForEachVector(channels, [&](int c, auto lanes) HWY_ATTR {
      lanes.Store(hn::MulAdd(lanes.Load(b + c), of_second, hn::Mul(lanes.Load(a + c), of_first)),
                  to + c);
    });
  }
}

inline void Eltwise(const plan::Eltwise& eltwise, Source first, Source second, int pixels,
                    int channels, const Sink& sink) {
  if (eltwise.kind == plan::Eltwise::Kind::kSum &&
      sink.activation == plan::Activation::Kind::kNone && sink.residual.data == nullptr)
    return WeightedSum(eltwise, first, second, pixels, channels, sink);
  ForEachValue(pixels, channels, sink, [=](int pixel, int channel, auto lanes) HWY_ATTR {
    const Vector a = lanes.Load(first.at(pixel, channel));
    const Vector b = lanes.Load(second.at(pixel, channel));
    if (eltwise.kind == plan::Eltwise::Kind::kProduct) return hn::Mul(a, b);
    if (eltwise.kind == plan::Eltwise::Kind::kMax) return hn::IfThenElse(hn::Gt(a, b), a, b);
    return hn::MulAdd(b, Splat(eltwise.second_coefficient),
                      hn::Mul(a, Splat(eltwise.first_coefficient)));
  });
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
