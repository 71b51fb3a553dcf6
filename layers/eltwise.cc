#include <algorithm>
#include <vector>

#include "layers/common/builtin.hpp"

namespace infer::layers::eltwise {
namespace {

/// Whether `shape` is NxCx1x1, with any number of ones, and `whole` is NxCxHxW with as many axes.
bool IsPerChannelOf(const Shape& shape, const Shape& whole) {
  return shape.size() > 2 && shape.size() == whole.size() &&
         std::equal(shape.begin(), shape.begin() + 2, whole.begin()) &&
         std::all_of(shape.begin() + 2, shape.end(), [](int length) { return length == 1; });
}

/// The product, the weighted sum or the maximum of bottoms of one shape. As in OpenCV, but not in
/// Caffe, a bottom of NxCx1x1 is repeated over the pixels of the others.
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
    const Blob* largest = bottom[0];
    for (const Blob* blob : bottom) {
      if (IsPerChannelOf(largest->shape(), blob->shape())) largest = blob;
    }
    for (const Blob* blob : bottom) {
      if (blob->shape() == largest->shape() || IsPerChannelOf(blob->shape(), largest->shape()))
        continue;
      throw Error(fmt::format("the bottoms must have one shape, but have {} and {}",
                              Dimensions(largest->shape()), Dimensions(blob->shape())));
    }
    top[0]->ReshapeLike(*largest);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const std::span y = top[0]->mutable_cpu_span();
    if (y.empty()) return;
    for (std::size_t i = 0; i < bottom.size(); ++i) {
      const std::span x = bottom[i]->cpu_span();
      const std::size_t repeats = y.size() / x.size();
      auto out = y.begin();
      for (const float value : x) {
        for (const auto end = out + repeats; out != end; ++out)
          *out = i == 0 ? value * coefficients_[0] : Combine(*out, value, coefficients_[i]);
      }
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

  float Combine(float a, float b, float coefficient) const {
    if (kind_ == Kind::kSum) return a + b * coefficient;
    return kind_ == Kind::kProduct ? a * b : std::max(b, a);
  }

  Params params_;
  Kind kind_;
  std::vector<float> coefficients_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Eltwise>("Eltwise"); }

}  // namespace infer::layers::eltwise
