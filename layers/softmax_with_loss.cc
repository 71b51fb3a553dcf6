#include <algorithm>
#include <cmath>
#include <limits>

#include "layers/common/loss.hpp"
#include "layers/common/softmax.hpp"

namespace infer::layers::softmax_with_loss {
namespace {

/// -log of the probability that the softmax of the scores gives to the label. A second top gets the
/// probabilities.
class SoftmaxWithLoss final : public Loss {
 public:
  explicit SoftmaxWithLoss(const Params& layer)
      : options_(layer, LossOptions::Normalization::kValid),
        axis_(layer.block("softmax_param").get("axis", 1)) {}

  Arity arity() const override { return {.min_bottoms = 2, .min_tops = 0, .max_tops = 2}; }

 private:
  void CheckShapes(Bottoms bottom) override { classes_ = ClassesOn(axis_, *bottom[0], *bottom[1]); }

  double Compute(Bottoms bottom, Tops top) override {
    Blob& probabilities = top.size() > 1 ? *top[1] : probabilities_;
    ComputeSoftmax(*bottom[0], classes_, probabilities);
    const float* p = probabilities.cpu_data();
    double sum = 0;
    const auto add = [&](int o, int label, int i) {
      sum -= std::log(std::max(p[classes_.index(o, label, i)], std::numeric_limits<float>::min()));
    };
    const int valid = ForEachLabel(classes_, *bottom[1], options_.ignore_label(), add);
    return options_.Normalize(sum, classes_.outer, classes_.inner, valid);
  }

  LossOptions options_;
  int axis_;
  AxisSplit classes_{};
  Blob probabilities_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<SoftmaxWithLoss>("SoftmaxWithLoss"); }

}  // namespace infer::layers::softmax_with_loss
