// The activations that Emit does not know. Highway's functions are defined only for ordinary
// arguments, so each of these sees to NaN and the infinities itself.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

inline Vector Sigmoid(Vector x) { return hn::Div(Splat(1), hn::Add(Splat(1), Exp(hn::Neg(x)))); }

inline Vector Tanh(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kTag, hn::IfThenZeroElse(hn::IsNaN(x), x)));
}

inline Vector Power(Vector x, float exponent) {
  if (exponent == 2) return hn::Mul(x, x);
  if (exponent == -1) return hn::Div(Splat(1), x);
  float lanes[kLanes];
  hn::StoreU(x, kTag, lanes);
  for (float& lane : lanes) lane = std::pow(lane, exponent);
  return hn::LoadU(kTag, lanes);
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
