#include <algorithm>
#include <cmath>

#include "layers/common/loss.hpp"

namespace infer::layers::multinomial_logistic_loss {
namespace {

/// -log of the probability that the first bottom gives to the label, averaged over the batch.
class MultinomialLogisticLoss final : public Loss {
 public:
  explicit MultinomialLogisticLoss(const Params& /*layer*/) {}

 private:
  void CheckShapes(Bottoms bottom) override {
    classes_ = {bottom[0]->shape(0), bottom[0]->count(1), 1};
    CheckLabelCount(*bottom[0], *bottom[1], classes_.outer);
  }

  double Compute(Bottoms bottom, Tops /*top*/) override {
    const float* p = bottom[0]->cpu_data();
    double sum = 0;
    ForEachLabel(classes_, *bottom[1], std::nullopt, [&](int o, int label, int i) {
      sum -= std::log(std::max(p[classes_.index(o, label, i)], kLeastProbability));
    });
    return sum / classes_.outer;
  }

  AxisSplit classes_{};
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<MultinomialLogisticLoss>("MultinomialLogisticLoss");
}

}  // namespace infer::layers::multinomial_logistic_loss
