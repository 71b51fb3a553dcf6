#include "layers/common/loss.hpp"

#include <algorithm>

namespace infer::layers {

void Loss::Reshape(Bottoms bottom, Tops top) {
  if (bottom[0]->num_axes() == 0)
    throw Error("the predictions need a batch axis, but have no axes");
  CheckShapes(bottom);
  if (!top.empty()) top[0]->Reshape(Shape{});
  if (top.size() > 1) top[1]->ReshapeLike(*bottom[0]);
}

void Loss::Forward_cpu(Bottoms bottom, Tops top) {
  if (!top.empty()) *top[0]->mutable_cpu_data() = static_cast<float>(Compute(bottom, top));
}

LossOptions::LossOptions(const Params& layer, Normalization fallback) {
  const Params params = layer.block("loss_param");
  ignore_label_ = params.find<int>("ignore_label");
  if (const auto normalize = params.find<bool>("normalize")) {  // The older field.
    fallback = *normalize ? Normalization::kValid : Normalization::kBatchSize;
  }
  normalization_ =
      params.choice("normalization", {"FULL", "VALID", "BATCH_SIZE", "NONE"}, fallback);
}

double LossOptions::Normalize(double sum, int batch, int per_item, int valid) const {
  double divisor = 1;
  if (normalization_ == Normalization::kFull) divisor = static_cast<double>(batch) * per_item;
  if (normalization_ == Normalization::kValid) divisor = valid;
  if (normalization_ == Normalization::kBatchSize) divisor = batch;
  return sum / std::max(divisor, 1.0);
}

void CheckSameItems(const Blob& a, const Blob& b) {
  if (b.num_axes() > 0 && a.shape(0) == b.shape(0) && a.count() == b.count()) return;
  throw Error(
      fmt::format("the bottoms must have equally many items of one size, but have shapes {} and {}",
                  Dimensions(a.shape()), Dimensions(b.shape())));
}

double SquaredDistance(const float* a, const float* b, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const double difference = a[i] - b[i];
    sum += difference * difference;
  }
  return sum;
}

}  // namespace infer::layers
