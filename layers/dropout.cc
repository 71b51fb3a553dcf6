#include <cmath>
#include <optional>
#include <random>

#include "layers/common/fields.hpp"
#include "layers/common/pointwise.hpp"

namespace infer::layers::dropout {
namespace {

/// At inference, y = x. Faster R-CNN's fork can leave the scaling to inference instead of training:
/// with `scale_train: false`, y = x * (1 - dropout_ratio). Bayesian SegNet's `sample_weights_test`,
/// like `phase: TRAIN`, goes on dropping values at random.
class Dropout final : public Pointwise<Dropout> {
 public:
  explicit Dropout(const Params& layer) {
    const Params params = layer.block("dropout_param");
    const float ratio = params.get("dropout_ratio", 0.5F);
    const bool scaled_in_training = params.get("scale_train", true);
    scale_ = scaled_in_training ? 1 : 1 - ratio;
    if (!params.get("sample_weights_test", false) && !IsTraining(layer)) return;
    if (ratio < 0 || ratio >= 1 || std::isnan(ratio))
      params.Fail("dropout_ratio", "the ratio must be from 0 to below 1");
    scale_ = scaled_in_training ? 1 / (1 - ratio) : 1;
    dropped_ = std::bernoulli_distribution(ratio);
    random_.emplace(std::random_device()());
  }

  float Apply(float x) { return random_ && dropped_(*random_) ? 0 : x * scale_; }

  LayerTraits traits() const override { return {.form = LoweredIf(!random_)}; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Linear(bottom[0], scale_);
  }

 private:
  float scale_;
  std::bernoulli_distribution dropped_;
  std::optional<std::minstd_rand> random_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Dropout>("Dropout"); }

}  // namespace infer::layers::dropout
