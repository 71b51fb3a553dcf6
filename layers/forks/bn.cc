#include "layers/common/fields.hpp"
#include "layers/common/standardize.hpp"

namespace infer::layers::bn {
namespace {

/// Two forks' batch normalisation, told apart by their fields. Both begin with a scale and a bias.
/// - SegNet's has no more. With `bn_mode: INFERENCE` the statistics have been folded into them;
///   otherwise it uses those of the batch.
/// - PSPNet's goes on with a mean and a variance. In Cysu's fork, the same fields stand for a mean
/// and
///   an inverse standard deviation.
class Bn final : public Standardize {
 public:
  explicit Bn(const Params& layer) : params_(layer.block("bn_param")) {
    ReserveFillers(params_, {"slope_filler", "bias_filler", "scale_filler", "shift_filler"});
    pspnet_ = params_.has("slope_filler") || params_.has("bias_filler") || params_.has("frozen") ||
              params_.has("momentum") || params_.has("eps");
    is_segnet_ =
        params_.has("bn_mode") || params_.has("scale_filler") || params_.has("shift_filler");
    is_training_ = !params_.get("frozen", false) && IsTraining(layer);
    if (pspnet_) {
      params_.Ignore({"momentum"});
      uses_batch_ = is_training_;
      eps_ = params_.get("eps", 1e-5F);
    } else {
      uses_batch_ = params_.choice("bn_mode", {"LEARN", "INFERENCE"}, 0) == 0;
      eps_ = uses_batch_ ? 1e-9F : 0;
    }
  }

  void SetUp(Bottoms bottom) override {
    if (fork() == CaffeFork::kDgd && !is_segnet_) {
      pspnet_ = true;
      uses_batch_ = is_training_;
      eps_ = params_.get("eps", 1e-5F);
      inverse_deviation_ = !uses_batch_;
      if (inverse_deviation_) NoteFollowsFork();
    }
    const Shape shape = {1, ChannelsOf(*bottom[0]), 1, 1};
    AddWeight(shape, params_.block(pspnet_ ? "slope_filler" : "scale_filler"));
    AddWeight(shape, params_.block(pspnet_ ? "bias_filler" : "shift_filler"));
    if (!pspnet_) return;
    AddWeight(shape);
    AddWeight(shape, {}, 1);
  }

 private:
  Channel Stored(int c) const override {
    if (inverse_deviation_)
      return {
          .mean = WeightAt(2, c), .scale = WeightAt(0, c) * WeightAt(3, c), .bias = WeightAt(1, c)};
    return {pspnet_ ? WeightAt(2, c) : 0, pspnet_ ? WeightAt(3, c) : 1, eps_, WeightAt(0, c),
            WeightAt(1, c)};
  }

  bool uses_batch() const override { return uses_batch_; }

  Params params_;
  bool pspnet_;
  bool is_segnet_;
  bool is_training_;
  bool inverse_deviation_ = false;
  bool uses_batch_;
  float eps_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Bn>("BN"); }

}  // namespace infer::layers::bn
