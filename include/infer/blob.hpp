#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "infer/error.hpp"
#include "infer/export.hpp"
#include "infer/synced_memory.hpp"

namespace infer {

class Blob;

namespace internal {
class Storage;
Storage& StorageOf(const Blob& blob);
void ShareStorage(const Blob& from, Blob& to);
}  // namespace internal

/// The length of each axis, outermost first. For pictures: number, channels, height, width.
using Shape = std::vector<int>;

/// A dense, row-major array of floats, with at most 32 axes and 2^31 - 1 values.
///
/// Data pointers stay valid until a Reshape makes the blob larger than it has ever been. Values
/// that were never written read as zero. Not thread-safe.
class INFER_API Blob {
 public:
  /// An empty blob, with no axes and no values.
  Blob();
  explicit Blob(const Shape& shape);
  Blob(const Blob&) = delete;
  Blob& operator=(const Blob&) = delete;
  ~Blob();

  /// Changes the shape, and keeps the values unless the storage has to grow. Throws, and changes
  /// nothing, if a length is negative or the shape exceeds the limits above.
  void Reshape(const Shape& shape);
  void Reshape(int num, int channels, int height, int width);
  void ReshapeLike(const Blob& other);

  const Shape& shape() const { return shape_; }
  int num_axes() const { return static_cast<int>(shape_.size()); }

  /// Converts a negative axis, which counts from the end, to its index. Throws if the blob has no
  /// such axis.
  int CanonicalAxisIndex(int axis) const;
  int shape(int axis) const { return shape_[static_cast<std::size_t>(CanonicalAxisIndex(axis))]; }

  /// The shape and the number of values, such as "1 3 224 224 (150528)".
  std::string shape_string() const;

  int count() const { return count_; }

  /// The product of the lengths of the axes in [`start_axis`, `end_axis`).
  int count(int start_axis, int end_axis) const;
  int count(int start_axis) const { return count(start_axis, num_axes()); }

  // The lengths of axes 0 to 3, or 1 for a missing axis. They throw if there are more than four
  // axes.
  int num() const { return LegacyShape(0); }
  int channels() const { return LegacyShape(1); }
  int height() const { return LegacyShape(2); }
  int width() const { return LegacyShape(3); }

  const float* cpu_data() const;
  float* mutable_cpu_data();
  std::span<const float> cpu_span() const { return {cpu_data(), static_cast<std::size_t>(count_)}; }
  std::span<float> mutable_cpu_span() {
    return {mutable_cpu_data(), static_cast<std::size_t>(count_)};
  }

  // Pointers into GPU memory. They stay valid until the blob holds more values than it has ever
  // held on that GPU. They throw if there is no GPU.
  const float* gpu_data() const;
  float* mutable_gpu_data();

 private:
  friend internal::Storage& internal::StorageOf(const Blob& blob);
  friend void internal::ShareStorage(const Blob& from, Blob& to);

  void SetShape(std::span<const int> shape);
  int LegacyShape(int axis) const;

  Shape shape_;
  int count_ = 0;
  std::shared_ptr<internal::Storage> storage_;
};

}  // namespace infer
