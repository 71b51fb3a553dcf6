#pragma once

#include <optional>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/labels.hpp"

namespace infer::layers {

/// A layer that sums up in one number how far its predictions are from the truth.
class Loss : public Builtin {
 public:
  /// Caffe gives a loss without a top a nameless one. Nobody can read that, so it is not computed.
  Arity arity() const override { return {.min_bottoms = 2, .min_tops = 0, .max_tops = 1}; }
  LayerTraits traits() const override { return {.role = Role::kLoss}; }

  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;

 protected:
  /// What Caffe raises a probability to before it takes the logarithm.
  static constexpr float kLeastProbability = 1e-20F;

  /// The first bottom has at least one axis.
  virtual void CheckShapes(Bottoms bottom) = 0;

  /// Also fills the second top, if there is one. That has the shape of the first bottom.
  virtual double Compute(Bottoms bottom, Tops top) = 0;
};

/// `loss_param`: which label to leave out, and what to divide the sum of the losses by.
class LossOptions {
 public:
  enum class Normalization { kFull, kValid, kBatchSize, kNone };

  LossOptions(const Params& layer, Normalization fallback);

  std::optional<int> ignore_label() const { return ignore_label_; }

  /// `sum` is over the `valid` ones of `batch` * `per_item` predictions.
  double Normalize(double sum, int batch, int per_item, int valid) const;

 private:
  std::optional<int> ignore_label_;
  Normalization normalization_;
};

/// Throws unless `a` and `b` have equally many items, of one size.
void CheckSameItems(const Blob& a, const Blob& b);

double SquaredDistance(const float* a, const float* b, int count);

}  // namespace infer::layers
