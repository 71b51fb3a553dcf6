#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "infer/io.hpp"
#include "layers/common/loss.hpp"
#include "layers/common/softmax.hpp"

namespace infer::layers::infogain_loss {
namespace {

/// The sum over the classes c of -H[label][c] log(p[c]), where p is the softmax of the scores. H is
/// the third bottom, or else read from the file `source`. A second top gets p.
class InfogainLoss final : public Loss {
 public:
  explicit InfogainLoss(const Params& layer)
      : params_(layer.block("infogain_loss_param")),
        options_(layer, LossOptions::Normalization::kValid),
        axis_(params_.get("axis", 1)) {
    params_.Ignore({"source"});
  }

  Arity arity() const override {
    return {.min_bottoms = 2, .max_bottoms = 3, .min_tops = 0, .max_tops = 2};
  }

  void SetUp(Bottoms bottom) override {
    if (bottom.size() == 2) ReadBinaryProto(params_.require<std::string>("source"), stored_);
  }

 private:
  const Blob& matrix(Bottoms bottom) const { return bottom.size() == 3 ? *bottom[2] : stored_; }

  void CheckShapes(Bottoms bottom) override {
    classes_ = ClassesOn(axis_, *bottom[0], *bottom[1]);
    if (matrix(bottom).count() != std::int64_t{classes_.middle} * classes_.middle) {
      throw Error(fmt::format("{0} classes need a matrix of {0}x{0}, but it has shape {1}",
                              classes_.middle, Dimensions(matrix(bottom).shape())));
    }
  }

  double Compute(Bottoms bottom, Tops top) override {
    Blob& probabilities = top.size() > 1 ? *top[1] : probabilities_;
    ComputeSoftmax(*bottom[0], classes_, probabilities);
    const float* p = probabilities.cpu_data();
    const float* gains = matrix(bottom).cpu_data();
    double sum = 0;
    const auto add = [&](int o, int label, int i) {
      for (int c = 0; c < classes_.middle; ++c) {
        sum -= gains[label * classes_.middle + c] *
               std::log(std::max(p[classes_.index(o, c, i)], kLeastProbability));
      }
    };
    const int valid = ForEachLabel(classes_, *bottom[1], options_.ignore_label(), add);
    return options_.Normalize(sum, classes_.outer, classes_.inner, valid);
  }

  Params params_;
  LossOptions options_;
  int axis_;
  AxisSplit classes_{};
  Blob stored_;
  Blob probabilities_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<InfogainLoss>("InfogainLoss"); }

}  // namespace infer::layers::infogain_loss
