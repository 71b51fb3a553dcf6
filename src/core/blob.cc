#include "infer/blob.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "infer/error.hpp"
#include "src/core/budget.hpp"
#include "src/core/shape.hpp"
#include "src/core/storage.hpp"

namespace infer {

using internal::Dimensions;
using internal::Intent;
using internal::Side;

namespace {

internal::Storage& Announce(internal::Storage& storage, Intent intent, Side side) {
  if (storage.watcher() != nullptr) storage.watcher()->BeforeAccess(intent, side);
  return storage;
}

}  // namespace

internal::Storage& internal::StorageOf(const Blob& blob) { return *blob.storage_; }

void internal::ShareStorage(const Blob& from, Blob& to) { to.storage_ = from.storage_; }

Blob::Blob() : storage_(std::make_shared<internal::Storage>()) {}

Blob::Blob(const Shape& shape) : Blob() { SetShape(shape); }

Blob::~Blob() = default;

void Blob::Reshape(const Shape& shape) { SetShape(shape); }

void Blob::Reshape(int num, int channels, int height, int width) {
  SetShape(std::array{num, channels, height, width});
}

void Blob::ReshapeLike(const Blob& other) {
  const int count = other.count_;  // Without axes that is 1, or 0 if it never had a shape.
  SetShape(other.shape_);
  count_ = count;
}

void Blob::SetShape(std::span<const int> shape) {
  const int count = internal::CheckedCount(shape);
  const bool changes = !std::ranges::equal(shape, shape_);
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(float);
  // Now and not at the allocation, so that no layer makes tables for a top that cannot be.
  if (bytes > storage_->size() && bytes > internal::MemoryLimit())
    internal::RequireWithinLimit(bytes, "a blob of shape " + Dimensions(shape));
  if (changes && storage_->watcher() != nullptr) storage_->watcher()->BeforeReshape(shape);
  if (changes) shape_.assign(shape.begin(), shape.end());
  storage_->Resize(bytes);
  count_ = count;
}

int Blob::CanonicalAxisIndex(int axis) const {
  if (axis < -num_axes() || axis >= num_axes()) {
    throw Error(fmt::format("there is no axis {} in shape {}", axis, Dimensions(shape_)));
  }
  return axis < 0 ? axis + num_axes() : axis;
}

std::string Blob::shape_string() const {
  std::string text;
  for (const int length : shape_) text += fmt::format("{} ", length);
  return text + fmt::format("({})", count_);
}

int Blob::count(int start_axis, int end_axis) const {
  if (start_axis < 0 || start_axis > end_axis || end_axis > num_axes()) {
    throw Error(fmt::format("there are no axes {} to {} in shape {}", start_axis, end_axis,
                            Dimensions(shape_)));
  }
  return std::accumulate(shape_.begin() + start_axis, shape_.begin() + end_axis, 1,
                         std::multiplies<>());
}

int Blob::LegacyShape(int axis) const {
  if (num_axes() > 4) {
    throw Error(fmt::format("shape {} has more axes than num, channels, height and width",
                            Dimensions(shape_)));
  }
  return axis < num_axes() ? shape_[axis] : 1;
}

const float* Blob::cpu_data() const {
  return static_cast<const float*>(Announce(*storage_, Intent::kRead, Side::kHost).cpu_data());
}

float* Blob::mutable_cpu_data() {
  return static_cast<float*>(Announce(*storage_, Intent::kWrite, Side::kHost).mutable_cpu_data());
}

// The GPU comes first, so that a request that fails is not taken for an access.

const float* Blob::gpu_data() const {
  const auto gpu = storage_->FindGpu();
  return static_cast<const float*>(Announce(*storage_, Intent::kRead, Side::kDevice).gpu_data(gpu));
}

float* Blob::mutable_gpu_data() {
  const auto gpu = storage_->FindGpu();
  return static_cast<float*>(
      Announce(*storage_, Intent::kWrite, Side::kDevice).mutable_gpu_data(gpu));
}

}  // namespace infer
