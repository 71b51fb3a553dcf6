#include <algorithm>
#include <functional>

#include "layers/common/fields.hpp"
#include "layers/common/standardize.hpp"

namespace infer::layers::batch_norm {
namespace {

/// BVLC's has three weights: weighted sums of means and of variances, and the sum of the weights.
///
/// NVCaffe's, known by `scale_bias` or a filler, has a scale and a bias after those. It stores the
/// statistics as they are, and does not use the third weight.
class BatchNorm final : public Standardize {
 public:
  explicit BatchNorm(const Params& layer) : params_(layer.block("batch_norm_param")) {
    params_.Ignore({"moving_average_fraction"});
    ReserveFillers(params_, {"scale_filler", "bias_filler"});
    nvcaffe_ = params_.get("scale_bias", false) || params_.has("scale_filler") ||
               params_.has("bias_filler");
    uses_batch_ = !params_.get("use_global_stats", !IsTraining(layer));
    eps_ = params_.get("eps", 1e-5F);
    if (nvcaffe_) {
      uses_batch_ = IsTraining(layer);
      eps_ = std::max(eps_, 1e-5F);
    }
  }

  void SetUp(Bottoms bottom) override {
    const Shape channels = {ChannelsOf(*bottom[0])};
    AddWeight(channels);
    AddWeight(channels);
    AddWeight({1});
    internal::StateOf(*this).first_stored_weight = std::bind_front(&BatchNorm::FirstStored, this);
    if (!nvcaffe_) return;
    AddWeight(channels, params_.block("scale_filler"), 1);
    AddWeight(channels, params_.block("bias_filler"));
  }

 private:
  /// NVCaffe before 0.16 saved the scale and the bias first, and so the single value last.
  std::size_t FirstStored(std::span<const int> counts) const {
    if (counts.size() != 5) return 0;
    if (!nvcaffe_) {
      throw Error(
          "the file has the five blobs of NVCaffe's BatchNorm; say so in the prototxt, with "
          "batch_norm_param { scale_bias: true }");
    }
    return counts[4] == 1 && counts[2] != 1 ? 2 : 0;
  }

  Channel Stored(int c) const override {
    if (nvcaffe_) return {WeightAt(0, c), WeightAt(1, c), eps_, WeightAt(3, c), WeightAt(4, c)};
    const float factor = WeightAt(2, 0) == 0 ? 0 : 1 / WeightAt(2, 0);
    return {WeightAt(0, c) * factor, WeightAt(1, c) * factor, eps_};
  }

  bool uses_batch() const override { return uses_batch_; }

  Params params_;
  bool nvcaffe_;
  bool uses_batch_;
  float eps_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<BatchNorm>("BatchNorm"); }

}  // namespace infer::layers::batch_norm
