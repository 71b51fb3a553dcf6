// Kernels that weigh a channel against the others of its pixel.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// x ^ -beta, for x > 0.
HWY_INLINE Vector InversePower(Vector x, float beta) {
  if (beta != 0.75F) {
    const Vector power = Exp(hn::Mul(Splat(-beta), hn::Log(kTag, x)));
    return hn::IfThenElse(hn::IsNaN(x), x, power);
  }
  const Vector root = hn::Sqrt(x);  // The default, and what almost every model uses.
  return hn::Div(Splat(1), hn::Mul(root, hn::Sqrt(root)));
}

inline void Lrn(const plan::Lrn& lrn, Source in, int pixels, int channels, float* scratch,
                const Sink& sink) {
  const int half = lrn.size / 2;
  float* squares = scratch + half;
  std::fill_n(scratch, half, 0.0F);
  std::fill_n(squares + channels, half, 0.0F);
  const Vector factor = Splat(lrn.alpha / static_cast<float>(lrn.size));
  for (int pixel = 0; pixel < pixels; ++pixel) {
    ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
      const Vector x = lanes.Load(in.at(pixel, channel));
      lanes.Store(hn::Mul(x, x), squares + channel);
    });
    ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
      Vector sum = lanes.Load(scratch + channel);
      for (int i = 1; i < lrn.size; ++i) sum = hn::Add(sum, lanes.Load(scratch + channel + i));
      const Vector weight = InversePower(hn::MulAdd(sum, factor, Splat(lrn.k)), lrn.beta);
      lanes.Store(hn::Mul(lanes.Load(in.at(pixel, channel)), weight), sink.at(pixel, channel));
    });
  }
}

inline void Normalize(float eps, Source in, int pixels, int channels, const Sink& sink) {
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const Vector squares =
        SumOverChannels(channels, [&](int channel, auto lanes, Vector sum) HWY_ATTR {
          const Vector x = lanes.Load(in.at(pixel, channel));
          return hn::MulAdd(x, x, sum);
        });
    const Vector factor = hn::Div(Splat(1), hn::Sqrt(hn::Add(squares, Splat(eps))));
    ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
      lanes.Store(hn::Mul(lanes.Load(in.at(pixel, channel)), factor), sink.at(pixel, channel));
    });
  }
}

/// `v`, with `filler` in the lanes that are not in use.
HWY_INLINE Vector Fill(Vector v, WholeVector /*lanes*/, Vector /*filler*/) { return v; }
HWY_INLINE Vector Fill(Vector v, PartialVector lanes, Vector filler) {
  return hn::IfThenElse(hn::FirstN(kTag, lanes.count), v, filler);
}

/// Up to here, a pixel's channels fill vectors too badly, and pixels are taken side by side.
inline constexpr int kFewClasses = 3 * kLanes;

/// For at most kLanes pixels.
inline void SoftmaxOfFew(Source in, int pixels, int channels, const Sink& sink) {
  HWY_ALIGN float planes[kFewClasses][kLanes];
  if (pixels < kLanes) std::fill_n(planes[0], channels * kLanes, 0.0F);
  TransposeMatrix(in, pixels, channels, planes[0], kLanes);
  Vector largest = hn::Load(kTag, planes[0]);
  for (int c = 1; c < channels; ++c) largest = hn::Max(hn::Load(kTag, planes[c]), largest);
  Vector sum = hn::Zero(kTag);
  for (int c = 0; c < channels; ++c) {
    const Vector power = Exp(hn::Sub(hn::Load(kTag, planes[c]), largest));
    hn::Store(power, kTag, planes[c]);
    sum = hn::Add(sum, power);
  }
  for (int c = 0; c < channels; ++c)
    hn::Store(hn::Div(hn::Load(kTag, planes[c]), sum), kTag, planes[c]);
  TransposeMatrix({planes[0], kLanes}, channels, pixels, sink.data, sink.stride);
}

inline void Softmax(Source in, int pixels, int channels, const Sink& sink) {
  if (channels <= kFewClasses) {
    for (int pixel = 0; pixel < pixels; pixel += kLanes) {
      SoftmaxOfFew(in.From(pixel), std::min(kLanes, pixels - pixel), channels, sink.From(pixel));
    }
    return;
  }
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const float* x = in.at(pixel);
    float* y = sink.at(pixel);
    Vector largest = Splat(-std::numeric_limits<float>::infinity());
    ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
      largest = hn::Max(Fill(lanes.Load(x + channel), lanes, largest), largest);
    });
    largest = hn::MaxOfLanes(kTag, largest);

    const Vector sum =
        SumOverChannels(channels, [&](int channel, auto lanes, Vector so_far) HWY_ATTR {
          const Vector power = Exp(hn::Sub(lanes.Load(x + channel), largest));
          lanes.Store(power, y + channel);
          return hn::Add(so_far, Fill(power, lanes, hn::Zero(kTag)));
        });

    ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
      lanes.Store(hn::Div(lanes.Load(y + channel), sum), y + channel);
    });
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
