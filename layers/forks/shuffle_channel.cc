
#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::shuffle_channel {
namespace {

/// ShuffleNet's layer: cuts the channels into `group` runs and deals them out in turn.
class ShuffleChannel final : public Lowered {
 public:
  explicit ShuffleChannel(const Params& layer)
      : groups_(ReadAtLeast(layer.block("shuffle_channel_param"), "group", 1, 1)) {}

  void Reshape(Bottoms bottom, Tops top) override {
    const int channels = bottom[0]->shape(1);
    if (channels % groups_ != 0) {
      throw Error(fmt::format("group {} does not divide the {} channels", groups_, channels));
    }
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const auto blob = AxisSplit::Of(*bottom[0], 1);
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    blob.ForEach([&](int i, int c) {
      const int source = c % groups_ * (blob.middle / groups_) + c / groups_;
      y[i] = x[i + (source - c) * blob.inner];
    });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = plan::Builder::Of(ops).PerChannel(bottom[0], {}, plan::Shuffle{groups_});
  }

 private:
  int groups_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<ShuffleChannel>("ShuffleChannel"); }

}  // namespace infer::layers::shuffle_channel
