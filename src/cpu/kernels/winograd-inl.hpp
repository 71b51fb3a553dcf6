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

template <int kSide>
HWY_INLINE void StorePoints(const Vector* points, float* to, std::ptrdiff_t stride) {
  INFER_UNROLL
  for (int i = 0; i < kSide; ++i, to += stride) hn::Store(points[i], kTag, to);
}

template <int kSide>
HWY_INLINE void LoadPoints(const float* from, std::ptrdiff_t stride, Vector* points) {
  INFER_UNROLL
  for (int i = 0; i < kSide; ++i, from += stride) points[i] = InRegister(hn::Load(kTag, from));
}

// Each transform runs along the rows of a tile and, if there are kAxes = 2, along its columns.

template <int kAxes, int kSide, int kKernel>
void WinogradFilter(const float* taps, int width, float* out, std::ptrdiff_t plane_stride) {
  constexpr int kRows = kAxes == 2 ? kKernel : 1;
  for (int column = 0; column < width; column += kLanes) {
    Vector half[kRows][kSide];
    Vector line[kKernel];
    for (std::ptrdiff_t y = 0; y < kRows; ++y) {
      for (int x = 0; x < kKernel; ++x)
        line[x] = WholeVector::Load(taps + (y * kKernel + x) * width + column);
      SpreadTaps<kSide, kKernel>(line, half[y]);
    }
    if constexpr (kAxes == 1) {
      StorePoints<kSide>(half[0], out + column, plane_stride);
    } else {
      for (int x = 0; x < kSide; ++x) {
        Vector points[kSide];
        for (int y = 0; y < kKernel; ++y) line[y] = half[y][x];
        SpreadTaps<kSide, kKernel>(line, points);
        StorePoints<kSide>(points, out + x * plane_stride + column, kSide * plane_stride);
      }
    }
  }
}

template <int kAxes, int kSide>
void WinogradInput(const float* const* pixels, int channels, float* out,
                   std::ptrdiff_t plane_stride) {
  constexpr int kRows = kAxes == 2 ? kSide : 1;
  ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
    Vector half[kRows][kSide];
    Vector line[kSide];
    for (int y = 0; y < kRows; ++y) {
      INFER_UNROLL
      for (int x = 0; x < kSide; ++x)
        line[x] = InRegister(lanes.Load(pixels[y * kSide + x] + channel));
      SpreadInputs<kSide>(line, half[y]);
    }
    if constexpr (kAxes == 1) {
      StorePoints<kSide>(half[0], out + channel, plane_stride);
    } else {
      for (int x = 0; x < kSide; ++x) {
        Vector points[kSide];
        INFER_UNROLL
        for (int y = 0; y < kSide; ++y) line[y] = half[y][x];
        SpreadInputs<kSide>(line, points);
        StorePoints<kSide>(points, out + x * plane_stride + channel, kSide * plane_stride);
      }
    }
  });
}

template <int kAxes, int kSide, int kOutputs>
void WinogradOutput(const float* in, std::ptrdiff_t plane_stride, int channels, int rows,
                    int columns, std::ptrdiff_t down, std::ptrdiff_t across, const Sink& whole) {
  Sink sink = whole;
  sink.stride *= across;
  sink.residual.stride *= across;
  ForEachVector(channels, [&](int channel, auto lanes) HWY_ATTR {
    [[maybe_unused]] Vector half[kSide][kOutputs];
    Vector line[kSide];
    if constexpr (kAxes == 2) {
      for (int x = 0; x < kSide; ++x) {
        LoadPoints<kSide>(in + x * plane_stride + channel, kSide * plane_stride, line);
        CollectOutputs<kSide, kOutputs>(line, nullptr, half[x]);
      }
    }
    const Vector bias = LoadBias(sink, channel, lanes);
    for (std::ptrdiff_t y = 0; y < rows; ++y) {
      if constexpr (kAxes == 1) {
        LoadPoints<kSide>(in + channel, plane_stride, line);
      } else {
        INFER_UNROLL
        for (int x = 0; x < kSide; ++x) line[x] = half[x][y];
      }
      Vector results[kOutputs];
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

template <int kAxes, int kKernel, int kOutputs>
constexpr WinogradKernels WinogradFor() {
  constexpr int kSide = kKernel + kOutputs - 1;
  static_assert((kAxes == 2 ? kSide * kSide : kSide) <= winograd::kMaxPoints);
  return {kAxes,
          kKernel,
          kOutputs,
          WinogradFilter<kAxes, kSide, kKernel>,
          WinogradInput<kAxes, kSide>,
          WinogradOutput<kAxes, kSide, kOutputs>};
}

// 6x6 results of a 3x3 kernel are missing on purpose: they have seven times the error of 4x4, and
// nearly twice the weights. The 4x4 kernel is what space-to-depth makes of 7x7 with stride 2. With
// one axis the error is not squared, so 6 results of a 1x7 kernel are as accurate as 2x2 of 7x7.
inline constexpr WinogradKernels kWinogradKernels[] = {
    WinogradFor<2, 3, 2>(), WinogradFor<2, 3, 4>(), WinogradFor<2, 4, 5>(), WinogradFor<2, 5, 2>(),
    WinogradFor<2, 5, 4>(), WinogradFor<2, 7, 2>(), WinogradFor<1, 3, 4>(), WinogradFor<1, 5, 4>(),
    WinogradFor<1, 7, 4>(), WinogradFor<1, 7, 6>()};

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
