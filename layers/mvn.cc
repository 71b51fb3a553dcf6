#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "layers/common/builtin.hpp"

namespace infer::layers::mvn {
namespace {

/// y = (x - mean) / (standard deviation + eps), over each channel of each item of the batch, or
/// with `across_channels` over each item.
class Mvn final : public Lowered {
 public:
  explicit Mvn(const Params& layer)
      : in_place_(layer.list<std::string>("bottom") == layer.list<std::string>("top")) {
    const Params params = layer.block("mvn_param");
    normalize_variance_ = params.get("normalize_variance", true);
    across_channels_ = params.get("across_channels", false);
    eps_ = params.get("eps", 1e-9F);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    const Shape padded = {x.num(), x.channels(), x.height(), x.width()};
    // Caffe's top always has four axes, but a layer that runs in place must keep the shape.
    top[0]->Reshape(in_place_ ? x.shape() : padded);
    planes_ = padded;
    if (across_channels_) planes_ = {x.num(), 1, x.channels() * x.height(), x.width()};
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const int size = planes_[2] * planes_[3];
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int done = 0; done < bottom[0]->count(); done += size, x += size, y += size) {
      const double mean = std::accumulate(x, x + size, 0.0) / size;
      std::transform(x, x + size, y, [&](float value) { return value - mean; });
      if (!normalize_variance_) continue;
      const double divisor = std::sqrt(std::inner_product(y, y + size, y, 0.0) / size) + eps_;
      std::transform(y, y + size, y, [&](float value) { return value / divisor; });
    }
  }

  void Lower(plan::Builder& plan, Operands bottom, Results top) const override {
    constexpr auto kPower = plan::Activation::Kind::kPower;
    constexpr plan::Eltwise kProduct{plan::Eltwise::Kind::kProduct};
    constexpr plan::Axes kEachPlane{0, 2};
    const auto mean = [&](const plan::Tensor& values) {
      const plan::Window whole{{.kernel = planes_[2]}, {.kernel = planes_[3]}};
      return plan.Pool(values, {plan::Pooling::Kind::kAverage, whole},
                       {planes_[0], planes_[1], 1, 1});
    };
    const plan::Tensor x = bottom[0].Reshaped(planes_);
    plan::Tensor y = plan.Broadcast(x, plan.Map(mean(x), {}, -1), kEachPlane, {});
    if (normalize_variance_) {
      const auto deviation =
          plan.Map(mean(plan.Combine(y, y, kProduct)), {.kind = kPower, .parameter = 0.5F});
      const auto factor = plan.Map(deviation, {.kind = kPower, .parameter = -1}, 1, eps_);
      y = plan.Broadcast(y, factor, kEachPlane, kProduct);
    }
    top[0] = y.Reshaped(top[0].shape);
  }

 private:
  bool in_place_;
  bool normalize_variance_;
  bool across_channels_;
  float eps_;
  Shape planes_;  // The input as N, C, H, W, such that each H x W is normalised by itself.
};

}  // namespace

void Register(Registry& registry) { registry.Add<Mvn>("MVN"); }

}  // namespace infer::layers::mvn
