#include <algorithm>
#include <cmath>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::lrn {
namespace {

/// Local response normalisation: y = x * (k + alpha * mean of the neighbours' squares) ^ -beta.
/// The neighbours are `local_size` channels, or a square of that side within the channel. Those
/// beyond the edge count as zeros.
class Lrn final : public Lowered {
 public:
  explicit Lrn(const Params& layer) {
    const Params params = layer.block("lrn_param");
    size_ = ReadAtLeast(params, "local_size", 1, 5);
    if (size_ % 2 == 0) {
      params.Fail("local_size", fmt::format(R"("local_size" must be odd, not {})", size_));
    }
    alpha_ = params.get("alpha", 1.0F);
    beta_ = params.get("beta", 0.75F);
    k_ = params.get("k", 1.0F);
    across_ = params.choice("norm_region", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"}, 0) == 0;
    if (!across_) k_ = 1;  // Caffe does not use the field there.
  }

  void Reshape(Bottoms bottom, Tops top) override {
    RequireFourAxes(*bottom[0]);
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    const int channels = bottom[0]->channels();
    const int height = bottom[0]->height();
    const int width = bottom[0]->width();
    AxisSplit::Of(*bottom[0], 1).ForEach([&](int i, int channel) {
      const auto square = [&](int at) { return x[at] * x[at]; };
      const auto row_mean = [&](int at) { return Mean(at, i % width, width, 1, square); };
      const float mean = across_ ? Mean(i, channel, channels, height * width, square)
                                 : Mean(i, i / width % height, height, width, row_mean);
      y[i] = x[i] * std::pow(k_ + alpha_ * mean, -beta_);
    });
  }

  /// The plan takes a logarithm, and keeps a window of channels in its scratch memory.
  LayerTraits traits() const override {
    return {.form = LoweredIf(k_ > 0 && alpha_ >= 0 && size_ < 1024)};
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    const Tensor& x = bottom[0];
    if (across_) {
      top[0] = plan::Builder::Of(ops).PerChannel(x, {}, plan::Lrn{size_, alpha_, beta_, k_});
      return;
    }
    const Tensor mean = ops.AveragePool(ops.Multiply(x, x),
                                        {.kernel = {size_, size_}, .pad = {size_ / 2, size_ / 2}});
    top[0] = ops.Multiply(x, ops.Power(ops.Linear(mean, alpha_, k_), -beta_));
  }

 private:
  /// The mean of `value` over the window around index `at`, which is at `coordinate` on an axis of
  /// `length` whose neighbours are `step` apart.
  template <class Value>
  float Mean(int at, int coordinate, int length, int step, const Value& value) const {
    float sum = 0;
    for (int d = -std::min(size_ / 2, coordinate);
         d <= std::min(size_ / 2, length - 1 - coordinate); ++d) {
      sum += value(at + d * step);
    }
    return sum / static_cast<float>(size_);
  }

  int size_;
  float alpha_;
  float beta_;
  float k_;
  bool across_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Lrn>("LRN"); }

}  // namespace infer::layers::lrn
