#include <algorithm>

#include "layers/common/loss.hpp"

namespace infer::layers::hinge_loss {
namespace {

/// How far the label's score is below 1 and each other score above -1, summed, or with norm L2
/// squared and summed. Averaged over the batch.
class HingeLoss final : public Loss {
 public:
  explicit HingeLoss(const Params& layer)
      : squares_(layer.block("hinge_loss_param").choice("norm", {"", "L1", "L2"}, 1) == 2) {}

 private:
  void CheckShapes(Bottoms bottom) override {
    classes_ = {bottom[0]->shape(0), bottom[0]->count(1), 1};
    CheckLabelCount(*bottom[0], *bottom[1], classes_.outer);
  }

  double Compute(Bottoms bottom, Tops /*top*/) override {
    const float* x = bottom[0]->cpu_data();
    double sum = 0;
    ForEachLabel(classes_, *bottom[1], std::nullopt, [&](int o, int label, int i) {
      for (int c = 0; c < classes_.middle; ++c) {
        const double score = x[classes_.index(o, c, i)];
        const double excess = std::max(c == label ? 1 - score : 1 + score, 0.0);
        sum += squares_ ? excess * excess : excess;
      }
    });
    return sum / classes_.outer;
  }

  bool squares_;
  AxisSplit classes_{};
};

}  // namespace

void Register(Registry& registry) { registry.Add<HingeLoss>("HingeLoss"); }

}  // namespace infer::layers::hinge_loss
