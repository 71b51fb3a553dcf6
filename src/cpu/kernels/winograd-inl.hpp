// The transforms of Winograd's convolution, with the numbers of winograd.hpp.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Calls `body(std::integral_constant<int, i>())` for each i in [0, kCount).
template <int kCount, class Body>
HWY_INLINE void ForEachConstant(const Body& body) {
  if constexpr (kCount > 0) {
    ForEachConstant<kCount - 1>(body);
    body(std::integral_constant<int, kCount - 1>());
  }
}

/// sum + factor * x, for a `factor` that the compiler knows.
HWY_INLINE Vector AddTimes(Vector sum, double factor, Vector x) {
  if (factor == 0) return sum;
  if (factor == 1) return hn::Add(sum, x);
  if (factor == -1) return hn::Sub(sum, x);
  return factor > 0 ? hn::MulAdd(Splat(factor), x, sum) : hn::NegMulAdd(Splat(-factor), x, sum);
}

/// Every second of `x` times a coefficient of the polynomial, whose highest one is 1.
template <int kDegree>
HWY_INLINE Vector Weigh(const winograd::Polynomial& polynomial, const Vector* x) {
  Vector sum = x[std::ptrdiff_t{2} * kDegree];
  INFER_UNROLL
  for (std::ptrdiff_t i = 0; i < kDegree; ++i) sum = AddTimes(sum, polynomial[i], x[2 * i]);
  return sum;
}

/// Transforms the inputs along one axis.
template <int kSide>
HWY_INLINE void SpreadInputs(const Vector* x, Vector* points) {
  constexpr int kPairs = winograd::Pairs(kSide);
  constexpr winograd::Polynomial kAll = winograd::Vanishing(kSide);
  points[0] = Weigh<kPairs>(kAll, x);
  points[kSide - 1] = Weigh<kPairs>(kAll, x + 1);
  ForEachConstant<kPairs>([&](auto pair) HWY_ATTR INFER_INLINE_LAMBDA {
    constexpr winograd::Polynomial kOthers = winograd::Vanishing(kSide, pair.value);
    constexpr double kPoint = winograd::Point(kSide, pair.value);
    const Vector odd = Weigh<kPairs - 1>(kOthers, x + 1);
    const Vector even = Weigh<kPairs - 1>(kOthers, x + 2);
    points[2 * pair + 1] = AddTimes(even, kPoint, odd);
    points[2 * pair + 2] = AddTimes(even, -kPoint, odd);
  });
}

/// Turns the products along one axis into results, which start from `bias`, if that is not null.
template <int kSide, int kOutputs>
HWY_INLINE void CollectOutputs(const Vector* points, const Vector* bias, Vector* results) {
  constexpr int kPairs = winograd::Pairs(kSide);
  Vector folded[2][kPairs];  // For even powers of the points, and for odd ones.
  INFER_UNROLL
  for (int pair = 0; pair < kPairs; ++pair) {
    folded[0][pair] = hn::Add(points[2 * pair + 1], points[2 * pair + 2]);
    folded[1][pair] = hn::Sub(points[2 * pair + 1], points[2 * pair + 2]);
  }
  ForEachConstant<kOutputs>([&](auto i) HWY_ATTR INFER_INLINE_LAMBDA {
    constexpr bool kAtEnd = i.value == 0 || i.value == kOutputs - 1;
    Vector sum = kAtEnd ? points[i.value == 0 ? 0 : kSide - 1] : hn::Zero(kTag);
    if (bias != nullptr) sum = kAtEnd ? hn::Add(sum, *bias) : *bias;
    ForEachConstant<kPairs>([&](auto pair) HWY_ATTR INFER_INLINE_LAMBDA {
      constexpr double kFactor = winograd::Power(winograd::Point(kSide, pair.value), i.value);
      sum = AddTimes(sum, kFactor, folded[i.value % 2][pair]);
    });
    results[i] = sum;
  });
}

template <int kSide, int kKernel>
HWY_INLINE void SpreadTaps(const Vector* taps, Vector* points) {
  ForEachConstant<kSide>([&](auto point) HWY_ATTR INFER_INLINE_LAMBDA {
    points[point] = hn::Zero(kTag);
    ForEachConstant<kKernel>([&](auto tap) HWY_ATTR INFER_INLINE_LAMBDA {
      constexpr double kShare = winograd::FilterShare(kSide, kKernel, point.value, tap.value);
      points[point] = AddTimes(points[point], kShare, taps[tap]);
    });
  });
}

template <int kSide, int kKernel>
void WinogradFilter(const float* taps, int width, float* out, std::ptrdiff_t plane_stride) {
  for (int column = 0; column < width; column += kLanes) {
    Vector half[kKernel][kSide];
    Vector line[kKernel];
    for (std::ptrdiff_t y = 0; y < kKernel; ++y) {
      for (int x = 0; x < kKernel; ++x)
        line[x] = WholeVector::Load(taps + (y * kKernel + x) * width + column);
      SpreadTaps<kSide, kKernel>(line, half[y]);
    }
    for (int x = 0; x < kSide; ++x) {
      Vector points[kSide];
      for (int y = 0; y < kKernel; ++y) line[y] = half[y][x];
      SpreadTaps<kSide, kKernel>(line, points);
      for (int y = 0; y < kSide; ++y)
        hn::Store(points[y], kTag, out + (y * kSide + x) * plane_stride + column);
    }
  }
}

template <int kSide>
void WinogradInput(const float* const* pixels, int channels, float* out,
                   std::ptrdiff_t plane_stride) {
  ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
    Vector half[kSide][kSide];
    Vector line[kSide];
    for (int y = 0; y < kSide; ++y) {
      INFER_UNROLL
      for (int x = 0; x < kSide; ++x)
        line[x] = InRegister(lanes.Load(pixels[y * kSide + x] + channel));
      SpreadInputs<kSide>(line, half[y]);
    }
    for (int x = 0; x < kSide; ++x) {
      Vector points[kSide];
      INFER_UNROLL
      for (int y = 0; y < kSide; ++y) line[y] = half[y][x];
      SpreadInputs<kSide>(line, points);
      float* to = out + x * plane_stride + channel;
      INFER_UNROLL
      for (int y = 0; y < kSide; ++y, to += kSide * plane_stride) hn::Store(points[y], kTag, to);
    }
  });
}

template <int kSide, int kOutputs>
void WinogradOutput(const float* in, std::ptrdiff_t plane_stride, int channels, int rows,
                    int columns, std::ptrdiff_t down, std::ptrdiff_t across, const Sink& whole) {
  Sink sink = whole;
  sink.stride *= across;
  sink.residual.stride *= across;
  ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
    Vector half[kSide][kOutputs];
    Vector line[kSide];
    for (int x = 0; x < kSide; ++x) {
      const float* from = in + x * plane_stride + channel;
      INFER_UNROLL
      for (int y = 0; y < kSide; ++y, from += kSide * plane_stride)
        line[y] = InRegister(hn::Load(kTag, from));
      CollectOutputs<kSide, kOutputs>(line, nullptr, half[x]);
    }
    const Vector bias = LoadBias(sink, channel, lanes);
    for (std::ptrdiff_t y = 0; y < rows; ++y) {
      Vector results[kOutputs];
      INFER_UNROLL
      for (int x = 0; x < kSide; ++x) line[x] = half[x][y];
      CollectOutputs<kSide, kOutputs>(line, &bias, results);
      sink.data = whole.at(y * down);
      sink.residual.data = whole.residual.From(y * down).data;
      if (columns == kOutputs) {
        Emit<kOutputs>(results, sink, 0, channel, lanes);
        continue;
      }
      INFER_UNROLL
      for (int x = 0; x < kOutputs - 1; ++x) {
        if (x < columns) Emit<1>(&results[x], sink, x, channel, lanes);
      }
    }
  });
}

template <int kKernel, int kOutputs>
constexpr WinogradKernels WinogradFor() {
  constexpr int kSide = kKernel + kOutputs - 1;
  return {kKernel, kOutputs, WinogradFilter<kSide, kKernel>, WinogradInput<kSide>,
          WinogradOutput<kSide, kOutputs>};
}

// 6x6 results of a 3x3 kernel are missing on purpose: they have seven times the error of 4x4, and
// nearly twice the weights. The 4x4 kernel is what space-to-depth makes of 7x7 with stride 2.
inline constexpr WinogradKernels kWinogradKernels[] = {WinogradFor<3, 2>(), WinogradFor<3, 4>(),
                                                       WinogradFor<4, 5>(), WinogradFor<5, 2>(),
                                                       WinogradFor<5, 4>(), WinogradFor<7, 2>()};

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
