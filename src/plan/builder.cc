#include "src/plan/builder.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "src/core/allocate.hpp"

namespace infer::plan {

Builder::Builder(ConstantOf constant_of) : constant_of_(std::move(constant_of)) {
  static std::atomic<std::uint64_t> builders;
  serial_ = ++builders;
}

Tensor Builder::Unassigned(const Shape& shape) {
  Tensor tensor;
  tensor.shape_ = shape;
  return tensor;
}

Tensor Builder::Wrap(const Shape& shape, int value) const {
  Tensor tensor = Unassigned(shape);
  tensor.value_ = value;
  tensor.builder_ = serial_;
  return tensor;
}

int Builder::ValueOf(const Tensor& x) const {
  if (!IsAssigned(x)) throw Error("a Tensor is used before anything was assigned to it");
  if (x.builder_ != serial_) throw Error("a Tensor is used that an earlier call of Lower made");
  return x.value_;
}

std::shared_ptr<Constant> Builder::Weights(const Blob& blob) const {
  if (std::shared_ptr<plan::Constant> weight = constant_of_(blob)) return weight;
  const std::shared_ptr<float> copy = internal::AllocateFloats(blob.count());
  std::ranges::copy(blob.cpu_span(), copy.get());
  return std::make_shared<plan::Constant>(copy);
}

}  // namespace infer::plan
