// What all kernels share: the vector type, runs of any length, and the way into a Sink.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(kTag));
inline constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 32 : 16;

// An array of vectors stays in registers only if every loop over it is unrolled, and inlined.
#undef INFER_UNROLL
#define INFER_UNROLL _Pragma("GCC unroll 32")
#define INFER_INLINE_LAMBDA __attribute__((always_inline))

HWY_INLINE Vector Splat(float value) { return hn::Set(kTag, value); }

/// For a loaded vector that is used several times. GCC would load it again for each use, as an
/// operand of the instruction.
HWY_INLINE Vector InRegister(Vector v) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm("" : "+v"(v.raw));
#endif
  return v;
}

/// Hides how a pointer was computed, lest the compiler compute it anew inside a loop, or keep each
/// multiple of a stride in a register of its own.
HWY_INLINE const float* Opaque(const float* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

/// Loads and stores a whole vector.
struct WholeVector {
  static HWY_INLINE Vector Load(const float* from) { return hn::LoadU(kTag, from); }
  static HWY_INLINE void Store(Vector v, float* to) { hn::StoreU(v, kTag, to); }
};

// Few layers have channels that four does not divide, so inlining their code only slows the build.
#undef INFER_INLINE_IF_WIDE
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
#define INFER_INLINE_IF_WIDE HWY_INLINE
#else
#define INFER_INLINE_IF_WIDE HWY_NOINLINE
#endif

/// Loads and stores the first `count` lanes, which are fewer than all. The rest load as zero.
struct PartialVector {
  int count;

  INFER_INLINE_IF_WIDE Vector Load(const float* from) const {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    return hn::MaskedLoad(hn::FirstN(kTag, count), kTag, from);
#else
    float lanes[kLanes] = {};
    for (int i = 0; i < kLanes - 1; ++i) lanes[i] = i < count ? from[i] : 0;
    return hn::LoadU(kTag, lanes);
#endif
  }

  INFER_INLINE_IF_WIDE void Store([[maybe_unused]] Vector v, [[maybe_unused]] float* to) const {
#if HWY_TARGET == HWY_AVX3
    hn::BlendedStore(v, hn::FirstN(kTag, count), kTag, to);
#elif HWY_TARGET != HWY_SCALAR
    StoreByHalves(kTag, v, to, count);  // AVX2's masked store is very slow on AMD.
#endif
  }

#if HWY_TARGET != HWY_SCALAR
  template <class D>
  static HWY_INLINE void StoreByHalves(D /*tag*/, hn::Vec<D> v, float* to, int left) {
    if constexpr (hn::MaxLanes(D()) > 1) {
      const hn::Half<D> half;
      constexpr int kHalf = hn::MaxLanes(hn::Half<D>());
      if (left < kHalf) return StoreByHalves(half, hn::LowerHalf(half, v), to, left);
      hn::StoreU(hn::LowerHalf(half, v), half, to);
      StoreByHalves(half, hn::UpperHalf(half, v), to + kHalf, left - kHalf);
    }
  }
#endif
};

/// Calls `body(channel, lanes)` for each vector of a run, where `lanes` is a WholeVector or a
/// PartialVector.
template <class Body>
HWY_INLINE void ForEachVector(int channels, const Body& body) {
  int channel = 0;
  for (; channel <= channels - kLanes; channel += kLanes) body(channel, WholeVector{});
  if (kLanes > 1 && channel < channels) body(channel, PartialVector{channels - channel});
}

/// Kahan's compensated sum, in each lane. A plain sum of floats drifts by a percent over a million
/// terms. This one is four times the work, so it is given the plain sums of short runs.
struct LongSum {
  static constexpr int kRun = 256;

  Vector total;
  Vector excess;

  /// On Arm, an implicit constructor would be compiled for another target than the vectors' own.
  HWY_INLINE LongSum() : total(hn::Zero(kTag)), excess(hn::Zero(kTag)) {}

  HWY_INLINE void Add(Vector term) {
    term = hn::Sub(term, excess);
    const Vector next = hn::Add(total, term);
    excess = hn::IfThenElseZero(hn::IsFinite(next), hn::Sub(hn::Sub(next, total), term));
    total = next;
  }
};

/// The sum over all channels, in every lane. `add(channel, lanes, sum)` returns `sum` plus the
/// terms of one vector.
template <class Add>
HWY_INLINE Vector SumOverChannels(int channels, const Add& add) {
  LongSum sum;
  for (int first = 0, count = 0; first < channels; first += count) {
    count = std::min(channels - first, LongSum::kRun * kLanes);
    Vector run = hn::Zero(kTag);
    ForEachVector(
        count, [&](int channel, auto lanes) HWY_ATTR { run = add(first + channel, lanes, run); });
    sum.Add(run);
  }
  return hn::SumOfLanes(kTag, sum.total);
}

/// Calls `body(std::integral_constant<int, count>())` for a `count` from kLeast to kMost.
template <int kMost, int kLeast = 1, class Body>
HWY_INLINE void WithConstant(int count, const Body& body) {
  if (count == kMost) {
    body(std::integral_constant<int, kMost>());
  } else if constexpr (kMost > kLeast) {
    WithConstant<kMost - 1, kLeast>(count, body);
  }
}

/// Highway's Exp turns NaN into 0, which would hide a broken input.
HWY_INLINE Vector Exp(Vector x) {
  // Highway converts to an integer, which in plain C++ is undefined for a NaN.
  const Vector number = hn::IfThenZeroElse(hn::IsNaN(x), hn::Min(x, Splat(89)));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(kTag, number));
}

// These keep NaN. On x86, Min and Max return their second operand if either is NaN; elsewhere they
// drop it.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
HWY_INLINE Vector AtLeast(Vector low, Vector x) { return hn::Max(low, x); }
HWY_INLINE Vector AtMost(Vector high, Vector x) { return hn::Min(high, x); }
#else
HWY_INLINE Vector AtLeast(Vector low, Vector x) { return hn::IfThenElse(hn::Lt(x, low), low, x); }
HWY_INLINE Vector AtMost(Vector high, Vector x) { return hn::IfThenElse(hn::Gt(x, high), high, x); }
#endif

/// For zero and NaN the answer may be either.
HWY_INLINE hn::Mask<Tag> IsNegative(Vector x) {
#if HWY_TARGET == HWY_AVX2
  return hn::MaskFromVec(x);  // Its blend looks only at the sign, which saves two registers.
#else
  return hn::Lt(x, hn::Zero(kTag));
#endif
}

template <class Lanes>
HWY_INLINE Vector LoadBias(const Sink& sink, int channel, Lanes lanes) {
  return sink.bias != nullptr ? lanes.Load(sink.bias + channel) : hn::Zero(kTag);
}

/// Also takes the line away from other cores, as a store must.
HWY_INLINE void PrefetchToWrite(const float* address) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm volatile("prefetchw %0" : : "m"(*address));  // These targets do not let GCC choose it.
#else
  __builtin_prefetch(address, 1);
#endif
}

inline void Prefetch(Source source, int pixels, int channels, bool to_write) {
  for (int pixel = 0; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < channels; channel += kLineFloats) {
      const float* line = source.at(pixel, channel);
      to_write ? PrefetchToWrite(line) : __builtin_prefetch(line, 0, 2);
    }
  }
}

/// Prefetches what Emit will read and write. A panel touches a short piece of each pixel, which is
/// a pattern that the processor's own prefetchers follow poorly. If this is inlined, GCC 12 spills
/// sums in the main loop of AVX2's largest tile.
template <int kPixels, int kVectors>
HWY_NOINLINE void PrefetchSink(const Sink& sink, std::ptrdiff_t pixel) {
  const auto for_each_line = [&](Source source, const auto& prefetch) HWY_ATTR INFER_INLINE_LAMBDA {
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      INFER_UNROLL
      for (int c = 0; c < kVectors * kLanes; c += kLineFloats) prefetch(source.at(pixel + p, c));
    }
  };
  if (sink.residual.data != nullptr)
    for_each_line(sink.residual,
                  [](const float* at) INFER_INLINE_LAMBDA { __builtin_prefetch(at); });
  for_each_line({sink.data, sink.stride}, PrefetchToWrite);
}

/// Stores [kVectors][kPixels] results for adjacent pixels and channels, which already have their
/// bias, after the residual and a kClip or kLeaky activation. `last` are the last vector's lanes.
template <int kPixels, int kVectors = 1, class Lanes>
HWY_INLINE void Emit(Vector* results, const Sink& sink, std::ptrdiff_t pixel, int channel,
                     Lanes last) {
  // Calls `body(result, pixel, channel, lanes)`, with the place counted from the first result's.
  const auto for_each = [&](const auto& body) HWY_ATTR INFER_INLINE_LAMBDA {
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      INFER_UNROLL
      for (int v = 0; v < kVectors - 1; ++v)
        body(results[v * kPixels + p], p, v * kLanes, WholeVector{});
      body(results[(kVectors - 1) * kPixels + p], p, (kVectors - 1) * kLanes, last);
    }
  };
  if (sink.residual.data != nullptr) {
    const Source residual{sink.residual.at(pixel, channel), sink.residual.stride};
    for_each([&](Vector& x, int p, int c, auto lanes)
                 HWY_ATTR INFER_INLINE_LAMBDA { x = hn::Add(x, lanes.Load(residual.at(p, c))); });
  }
  if (sink.activation == plan::Activation::Kind::kClip) {
    INFER_UNROLL
    for (int i = 0; i < kVectors * kPixels; ++i) results[i] = AtLeast(Splat(sink.low), results[i]);
    if (sink.high < std::numeric_limits<float>::infinity()) {
      INFER_UNROLL
      for (int i = 0; i < kVectors * kPixels; ++i)
        results[i] = AtMost(Splat(sink.high), results[i]);
    }
  } else if (sink.activation == plan::Activation::Kind::kLeaky) {
    for_each([&](Vector& x, int /*p*/, int c, auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
      x = hn::IfThenElse(IsNegative(x), hn::Mul(x, lanes.Load(sink.slopes + channel + c)), x);
    });
  }
  float* const to = sink.at(pixel, channel);
  const std::ptrdiff_t stride = sink.stride;
  for_each([&](Vector& x, int p, int c, auto lanes)
               HWY_ATTR INFER_INLINE_LAMBDA { lanes.Store(x, to + p * stride + c); });
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
