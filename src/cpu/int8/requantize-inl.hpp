// From the sums of any int8 kernel, which wait in L1, to bytes or floats.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Up to a panel of channels of some pixels.
struct Sums {
  const std::int32_t* data;  // Aligned.
  std::ptrdiff_t stride;
  int first_pixel;  // These two count from the sink's.
  int first_column;
  int pixels;
};

enum class Residual { kNone, kFloats, kBytes };

/// `kWhole` promises that the columns fill the vectors.
template <int kVectors, Residual kResidual, bool kWhole>
HWY_NOINLINE void RequantizeVectors(const Sums& shared_sums, const Int8Sink& to, int columns) {
  const Sums sums = shared_sums;  // Copied so that the compiler need not assume aliasing.
  const Requantization tables = to.tables;
  const int channel = to.first_channel + sums.first_column;
  const Source residuals = to.sink.residual.From(
      sums.first_pixel, kResidual == Residual::kBytes ? channel / 4 : channel);
  float* out = to.sink.at(sums.first_pixel, tables.in_bytes ? channel / 4 : channel);
  const std::ptrdiff_t out_stride = to.sink.stride;
  const bool clips = to.sink.activation == plan::Activation::Kind::kClip;
  const Vector low = Splat(to.sink.low), high = Splat(to.sink.high);
  const int words = kWhole ? kLanes : (columns + 3) / 4;
  const auto lanes_of = [&](int v) {
    return kWhole || v + 1 < kVectors ? kLanes : columns - v * kLanes;
  };

  Vector scale[kVectors], bias[kVectors], residual_scale[kVectors];
  INFER_UNROLL
  for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
    scale[v] = WholeVector::Load(tables.scale + channel + v * kLanes);
    bias[v] = WholeVector::Load(tables.bias + channel + v * kLanes);
    residual_scale[v] = WholeVector::Load(tables.residual_scale + channel + v * kLanes);
  }
  for (int p = 0; p < sums.pixels; ++p, out += out_stride) {
    const float* residual = kResidual != Residual::kNone ? residuals.at(p) : nullptr;
    HWY_ALIGN float staged[kLanes];
    if (kResidual == Residual::kBytes && words < kLanes) {
      hn::Store(PartialVector{words}.Load(residual), kTag, staged);
      residual = staged;
    }
    Vector y[kVectors];
    INFER_UNROLL
    for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
      const Words sum = hn::Load(kWordTag, sums.data + p * sums.stride + v * kLanes);
      y[v] = hn::MulAdd(hn::ConvertTo(kTag, sum), scale[v], bias[v]);
      if constexpr (kResidual == Residual::kBytes) {
        const Vector x = LoadBytes(reinterpret_cast<const std::uint8_t*>(residual) + v * kLanes);
        y[v] = hn::MulAdd(x, residual_scale[v], y[v]);
      } else if constexpr (kResidual == Residual::kFloats) {
        WithLanes(lanes_of(v), [&](auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
          y[v] = hn::MulAdd(lanes.Load(residual + v * kLanes), residual_scale[v], y[v]);
        });
      }
    }
    if (tables.slopes != nullptr) {
      INFER_UNROLL
      for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        const Vector leaked =
            hn::Mul(y[v], WholeVector::Load(tables.slopes + channel + v * kLanes));
        y[v] = hn::Add(hn::IfThenElse(hn::Gt(y[v], hn::Zero(kTag)), y[v], leaked),
                       WholeVector::Load(tables.zero + channel + v * kLanes));
      }
    }
    if (tables.in_bytes) {
      const auto rounded = [&](int v) HWY_ATTR { return RoundForBytes(y[v % kVectors]); };
      const Vector bytes = PackBytes(rounded(0), rounded(1), rounded(2), rounded(3));
      WithLanes(words, [&](auto lanes) HWY_ATTR INFER_INLINE_LAMBDA { lanes.Store(bytes, out); });
      continue;
    }
    INFER_UNROLL
    for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
      WithLanes(lanes_of(v), [&](auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
        lanes.Store(clips ? AtMost(high, AtLeast(low, y[v])) : y[v], out + v * kLanes);
      });
    }
  }
}

template <Residual kResidual>
HWY_INLINE void RequantizeWith(const Sums& sums, const Int8Sink& to) {
  const int columns = to.channels - sums.first_column;
  if (columns >= kPanel) return RequantizeVectors<4, kResidual, true>(sums, to, kPanel);
  WithConstant<4>((columns + kLanes - 1) / kLanes, [&](auto vectors) HWY_ATTR {
    RequantizeVectors<vectors.value, kResidual, false>(sums, to, columns);
  });
}

inline void Requantize(const Sums& sums, const Int8Sink& to) {
  if (to.sink.residual.data == nullptr) return RequantizeWith<Residual::kNone>(sums, to);
  if (to.tables.residual_in_bytes) return RequantizeWith<Residual::kBytes>(sums, to);
  RequantizeWith<Residual::kFloats>(sums, to);
}

/// Colour pictures, with vectors along the pixels. Returns how many of those it has done.
inline int QuantizeColors(int pixels, const Int8Sink& to) {
  const hn::RebindToUnsigned<Tag> bits;
  const Int8Sink own = to;  // Copied so that the compiler need not assume aliasing.
  const auto byte = [&](Vector x, int c) HWY_ATTR {
    x = hn::MulAdd(x, Splat(own.tables.residual_scale[c]), Splat(own.tables.bias[c]));
    return hn::BitCast(bits, hn::Max(RoundForBytes(x), hn::Zero(kWordTag)));
  };
  int p = 0;
  for (; p <= pixels - kLanes; p += kLanes) {
    Vector b, g, r;
    hn::LoadInterleaved3(kTag, own.sink.residual.at(p), b, g, r);
    const auto word =
        hn::Or3(byte(b, 0), hn::ShiftLeft<8>(byte(g, 1)), hn::ShiftLeft<16>(byte(r, 2)));
    WholeVector::Store(hn::BitCast(kTag, word), own.sink.at(p));
  }
  return p;
}

inline void QuantizePixels(int pixels, const Int8Sink& to) {
  HWY_ALIGN static constexpr std::int32_t kZeros[kPanel] = {};
  const bool colors = to.channels == 3 && to.sink.residual.stride == 3 && to.sink.stride == 1;
  for (int p = colors ? QuantizeColors(pixels, to) : 0; p < pixels; p += kTilePixels) {
    for (int column = 0; column < to.channels; column += kPanel)
      Requantize({kZeros, 0, p, column, std::min(kTilePixels, pixels - p)}, to);
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
