// An Expression, a block at a time. Each of its operations is a tight loop over the block, whose
// intermediate results stay in L1.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// out[i] = compute(a[i], b[i]).
template <class Compute>
HWY_INLINE void Transform(const float* a, const float* b, int count, float* out,
                          const Compute& compute) {
  ForEachVector(count, [=](int i, auto lanes) HWY_ATTR {
    lanes.Store(compute(lanes.Load(a + i), lanes.Load(b + i)), out + i);
  });
}

/// A term without its activation.
inline void CombineOperands(const plan::Expression::Term& term, const float* a, const float* b,
                            int count, float* out) {
  const auto run = [=](const auto& compute) HWY_ATTR { Transform(a, b, count, out, compute); };
  if (!term.eltwise) {
    const Vector scale = Splat(term.scale);
    const Vector bias = Splat(term.bias);
    run([=](Vector x, Vector /*y*/) HWY_ATTR { return hn::MulAdd(x, scale, bias); });
  } else if (term.eltwise->kind == plan::Eltwise::Kind::kProduct) {
    run([](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); });
  } else if (term.eltwise->kind == plan::Eltwise::Kind::kMax) {
    run([](Vector x, Vector y) HWY_ATTR { return hn::IfThenElse(hn::Gt(x, y), x, y); });
  } else {
    const Vector first = Splat(term.eltwise->first_coefficient);
    const Vector second = Splat(term.eltwise->second_coefficient);
    run([=](Vector x, Vector y) HWY_ATTR { return hn::MulAdd(y, second, hn::Mul(x, first)); });
  }
}

inline void ActivateBlock(const plan::Activation& activation, const float* in, int count,
                          float* out) {
  const auto run = [=](const auto& compute) HWY_ATTR {
    Transform(in, in, count, out, [=](Vector x, Vector /*y*/) HWY_ATTR { return compute(x); });
  };
  const plan::Activation::Kind kind = activation.kind;
  const float parameter = activation.parameter;
  if (kind == plan::Activation::Kind::kClip) {
    const Vector low = Splat(activation.low);
    const Vector high = Splat(activation.high);
    run([=](Vector x) HWY_ATTR { return AtMost(high, AtLeast(low, x)); });
  } else if (kind == plan::Activation::Kind::kLeaky) {
    const Vector slope = Splat(activation.slopes[0]);
    run([=](Vector x)
            HWY_ATTR { return hn::IfThenElse(hn::Gt(x, hn::Zero(kTag)), x, hn::Mul(x, slope)); });
  } else if (kind == plan::Activation::Kind::kThreshold) {
    run([=](Vector x) HWY_ATTR { return Threshold(x, parameter); });
  } else {
    run([=](Vector x) HWY_ATTR { return Activate(x, kind, parameter); });
  }
}

inline void Evaluate(const plan::Expression& expression, const float* in, int count, float* out) {
  constexpr int kBlock = 512;
  alignas(64) float results[plan::Expression::kMaxTerms][kBlock];
  const auto terms = static_cast<int>(expression.terms.size());
  for (int done = 0, size = 0; done < count; done += size) {
    size = std::min(kBlock, count - done);
    const auto operand = [&](int index) { return index == 0 ? in + done : results[index - 1]; };
    for (int i = 0; i < terms; ++i) {
      const plan::Expression::Term& term = expression.terms[i];
      const bool activates = term.activation.kind != plan::Activation::Kind::kNone;
      const float* from = operand(term.first);
      float* to = i + 1 == terms ? out + done : results[i];
      if (term.eltwise || term.scale != 1 || term.bias != 0 || !activates) {
        CombineOperands(term, from, operand(term.second), size, to);
        from = to;
      }
      if (activates) ActivateBlock(term.activation, from, size, to);
    }
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
