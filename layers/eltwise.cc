#include <algorithm>
#include <vector>

#include "layers/common/builtin.hpp"

namespace infer::layers::eltwise {
namespace {

/// The product, the weighted sum or the maximum of bottoms of one shape.
class Eltwise final : public Lowered {
 public:
  explicit Eltwise(const Params& layer) : params_(layer.block("eltwise_param")) {
    params_.Ignore({"stable_prod_grad"});
    kind_ = params_.choice("operation", {"PROD", "SUM", "MAX"}, Kind::kSum);
    coefficients_ = params_.list<float>("coeff");
    if (kind_ == Kind::kProduct && !coefficients_.empty()) {
      params_.Fail("coeff", R"("coeff" cannot be used with operation PROD)");
    }
  }

  Arity arity() const override { return {.min_bottoms = 2, .max_bottoms = Arity::kAny}; }

  void SetUp(Bottoms bottom) override {
    if (!coefficients_.empty() && coefficients_.size() != bottom.size()) {
      params_.Fail("coeff", fmt::format("there are {} coeff for {} bottoms", coefficients_.size(),
                                        bottom.size()));
    }
    if (coefficients_.empty() || kind_ != Kind::kSum) coefficients_.assign(bottom.size(), 1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    for (const Blob* blob : bottom) {
      if (blob->shape() == bottom[0]->shape()) continue;
      throw Error(fmt::format("the bottoms must have one shape, but have {} and {}",
                              Dimensions(bottom[0]->shape()), Dimensions(blob->shape())));
    }
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const std::span y = top[0]->mutable_cpu_span();
    std::ranges::transform(bottom[0]->cpu_span(), y.begin(),
                           [&](float x) { return x * coefficients_[0]; });
    for (std::size_t i = 1; i < bottom.size(); ++i) {
      std::ranges::transform(y, bottom[i]->cpu_span(), y.begin(), [&](float a, float b) {
        if (kind_ == Kind::kSum) return a + b * coefficients_[i];
        return kind_ == Kind::kProduct ? a * b : std::max(b, a);
      });
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = bottom[0];
    for (std::size_t i = 1; i < bottom.size(); ++i) {
      if (kind_ == Kind::kSum) {
        top[0] = ops.Add(top[0], bottom[i], i == 1 ? coefficients_[0] : 1, coefficients_[i]);
      } else {
        top[0] =
            kind_ == Kind::kMax ? ops.Maximum(top[0], bottom[i]) : ops.Multiply(top[0], bottom[i]);
      }
    }
  }

 private:
  using Kind = plan::Eltwise::Kind;

  Params params_;
  Kind kind_;
  std::vector<float> coefficients_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Eltwise>("Eltwise"); }

}  // namespace infer::layers::eltwise
