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

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    const auto mean = [&](const Tensor& values) {
      return ops.AveragePool(values, {.kernel = {planes_[2], planes_[3]}});
    };
    const Tensor x = bottom[0].Reshaped(planes_);
    Tensor y = ops.Add(x, mean(x), 1, -1);
    if (normalize_variance_) {
      const Tensor deviation = ops.Power(mean(ops.Multiply(y, y)), 0.5F);
      y = ops.Multiply(y, ops.Power(ops.Linear(deviation, 1, eps_), -1));
    }
    top[0] = y.Reshaped(top[0].shape());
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
