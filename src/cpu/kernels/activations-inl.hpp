// The activations that Emit does not know. Highway's functions are defined only for ordinary
// arguments, so each of these sees to NaN and the infinities itself.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

inline Vector Sigmoid(Vector x) { return hn::Div(Splat(1), hn::Add(Splat(1), Exp(hn::Neg(x)))); }

inline Vector Tanh(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kTag, hn::IfThenZeroElse(hn::IsNaN(x), x)));
}

/// c[0] + c[1] x + c[2] x^2 and so on, as two chains that do not wait for each other.
template <std::size_t kTerms>
HWY_INLINE Vector Polynomial(Vector x, const std::array<float, kTerms>& c) {
  const Vector square = hn::Mul(x, x);
  Vector chains[2];
  INFER_UNROLL
  for (std::size_t done = 0; done < kTerms; ++done) {
    const std::size_t i = kTerms - 1 - done;
    chains[i % 2] = done < 2 ? Splat(c[i]) : hn::MulAdd(chains[i % 2], square, Splat(c[i]));
  }
  return hn::MulAdd(chains[1], x, chains[0]);
}

/// A logarithm as a sum of two terms, the larger of which has not been rounded.
struct Logarithm {
  Vector exact;
  Vector rest;
};

// The polynomials of these two interpolate log2(1 + t) / t and (2 ^ t - 1) / t at Chebyshev's
// points.

/// factor * log2(x), for a normal x above 0.
HWY_INLINE Logarithm TimesLog2(float factor, Vector x) {
  constexpr std::array kTerms = {std::numbers::log2e_v<float>,
                                 -0.721347468F,
                                 0.480910753F,
                                 -0.360693268F,
                                 0.287903261F,
                                 -0.239169881F,
                                 0.216078226F,
                                 -0.20586188F,
                                 0.123109684F};
  constexpr auto kRootOfHalf = std::bit_cast<std::int32_t>(0.70710678F);
  const hn::RebindToSigned<Tag> ints;

  // x is (1 + t) * 2 ^ whole, with 1 + t between the roots of a half and of 2.
  const auto whole = hn::ShiftRight<23>(hn::Sub(hn::BitCast(ints, x), hn::Set(ints, kRootOfHalf)));
  const Vector t =
      hn::Sub(hn::BitCast(kTag, hn::Sub(hn::BitCast(ints, x), hn::ShiftLeft<23>(whole))), Splat(1));
  const auto high = std::bit_cast<float>(std::bit_cast<std::uint32_t>(factor) & 0xFFFFF000);
  return {hn::Mul(hn::ConvertTo(kTag, whole), Splat(high)),
          hn::MulAdd(Polynomial(t, kTerms), hn::Mul(t, Splat(factor)),
                     hn::Mul(hn::ConvertTo(kTag, whole), Splat(factor - high)))};
}

/// For a normal result.
HWY_INLINE Vector Exp2(const Logarithm& y) {
  constexpr std::array kTerms = {std::numbers::ln2_v<float>,
                                 0.240226508F,
                                 0.0555035711F,
                                 0.00961808256F,
                                 0.00133908634F,
                                 0.000154531629F};
  const hn::RebindToSigned<Tag> ints;

  // Adding this rounds to a whole number, which then stands in the lowest bits.
  const Vector rounder = Splat(0x1.8p23F);
  const Vector rounded = hn::Add(hn::Add(y.exact, y.rest), rounder);
  const Vector fraction = hn::Add(hn::Sub(y.exact, hn::Sub(rounded, rounder)), y.rest);
  const Vector mantissa = hn::MulAdd(Polynomial(fraction, kTerms), fraction, Splat(1));
  return hn::BitCast(
      kTag, hn::Add(hn::BitCast(ints, mantissa), hn::ShiftLeft<23>(hn::BitCast(ints, rounded))));
}

/// The lanes whose power those two can compute.
HWY_INLINE hn::Mask<Tag> HasOrdinaryPower(Vector x, float exponent) {
  const float size = std::abs(exponent);
  const float most = size <= 2 ? 0x1p60F : size <= 8 ? 0x1p15F : 0;
  return hn::And(hn::Ge(x, Splat(size <= 2 ? 0x1p-60F : 0x1p-15F)), hn::Le(x, Splat(most)));
}

inline bool IsSimpleExponent(float exponent) {
  return exponent == 2 || exponent == 3 || exponent == -1;
}

/// Each lane chooses its way by itself, so that its neighbours do not change its result.
inline Vector Power(Vector x, float exponent) {
  if (exponent == -1) return hn::Div(Splat(1), x);
  if (IsSimpleExponent(exponent)) return hn::Mul(exponent == 2 ? x : hn::Mul(x, x), x);

  const auto ordinary = HasOrdinaryPower(x, exponent);
  const Vector result = hn::IfThenElseZero(
      ordinary, Exp2(TimesLog2(exponent, hn::IfThenElse(ordinary, x, Splat(1)))));
  const hn::RebindToSigned<Tag> ints;
  const auto zero = hn::RebindMask(kTag, hn::Eq(hn::BitCast(ints, x), hn::Zero(ints)));
  const auto known = exponent > 0 ? hn::Or(ordinary, zero) : ordinary;
  if (hn::AllTrue(kTag, known)) return result;
  float lanes[kLanes];
  hn::StoreU(x, kTag, lanes);
  for (float& lane : lanes) lane = std::pow(lane, exponent);
  return hn::IfThenElse(known, result, hn::LoadU(kTag, lanes));
}

/// Power in place, for an exponent that is not simple. A core cannot overlap chains as long as a
/// whole power's, so this takes the logarithms of several vectors first.
inline void RaiseRun(float* values, int count, float exponent) {
  constexpr int kMostVectors = 16;
  // Not Logarithms: on Arm, their implicit constructor would be compiled for another target.
  Vector exact[kMostVectors];
  Vector rest[kMostVectors];
  while (count > 0) {
    std::ptrdiff_t taken = 0;
    for (; taken < std::min(kMostVectors, count / kLanes); ++taken) {
      const Vector x = WholeVector::Load(values + taken * kLanes);
      if (!hn::AllTrue(kTag, HasOrdinaryPower(x, exponent))) break;
      const Logarithm logarithm = TimesLog2(exponent, x);
      exact[taken] = logarithm.exact;
      rest[taken] = logarithm.rest;
    }
    for (std::ptrdiff_t v = 0; v < taken; ++v)
      WholeVector::Store(Exp2({exact[v], rest[v]}), values + v * kLanes);
    const int done = std::min(count, static_cast<int>(std::max<std::ptrdiff_t>(taken, 1)) * kLanes);
    if (taken == 0) {
      ForEachVector(done, [&](int i, auto lanes) HWY_ATTR {
        lanes.Store(Power(lanes.Load(values + i), exponent), values + i);
      });
    }
    values += done;
    count -= done;
  }
}

inline Vector Log(Vector x) {
  using Limits = std::numeric_limits<float>;
  const auto ordinary = hn::And(hn::Gt(x, hn::Zero(kTag)), hn::IsFinite(x));
  Vector special = hn::IfThenElse(hn::Lt(x, hn::Zero(kTag)), Splat(Limits::quiet_NaN()), x);
  special = hn::IfThenElse(hn::Eq(x, hn::Zero(kTag)), Splat(-Limits::infinity()), special);
  return hn::IfThenElse(ordinary, hn::Log(kTag, hn::IfThenElse(ordinary, x, Splat(1))), special);
}

inline Vector Elu(Vector x, float alpha) {
  constexpr float kLowest = -80;  // Below this, exp(x) - 1 is -1.
  const auto negative = hn::Lt(x, hn::Zero(kTag));
  const Vector bounded = hn::IfThenElseZero(negative, hn::Max(x, Splat(kLowest)));
  return hn::IfThenElse(negative, hn::Mul(Splat(alpha), hn::Expm1(kTag, bounded)), x);
}

/// In a form that cannot overflow.
inline Vector Softplus(Vector x) {
  const Vector small = Exp(hn::Neg(hn::Abs(hn::IfThenZeroElse(hn::IsNaN(x), x))));
  return hn::Add(AtLeast(hn::Zero(kTag), x), hn::Log1p(kTag, small));
}

HWY_INLINE Vector Threshold(Vector x, float threshold) {
  return hn::IfThenElseZero(hn::Gt(x, Splat(threshold)), Splat(1));
}

/// For the kinds from kSigmoid on.
inline Vector Activate(Vector x, plan::Activation::Kind kind, float parameter) {
  using Kind = plan::Activation::Kind;
  switch (kind) {
    case Kind::kSigmoid:
      return Sigmoid(x);
    case Kind::kTanh:
      return Tanh(x);
    case Kind::kPower:
      return Power(x, parameter);
    case Kind::kExp:
      return Exp(x);
    case Kind::kLog:
      return Log(x);
    case Kind::kElu:
      return Elu(x, parameter);
    case Kind::kSoftplus:
      return Softplus(x);
    case Kind::kThreshold:
      return Threshold(x, parameter);
    case Kind::kNone:
    case Kind::kClip:
    case Kind::kLeaky:
      break;
  }
  return x;
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
