#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "infer/export.hpp"

namespace infer {

class Blob;

namespace adapter {

/// The part of caffe::Blob that does not depend on the type of the values.
class INFER_API BlobCore {
 public:
  /// A blob that belongs to no Net.
  explicit BlobCore(std::size_t value_bytes);

  /// Wraps a Net's blob, and keeps that Net alive. `before_write`, if given, is called before a
  /// writable pointer is returned.
  explicit BlobCore(std::shared_ptr<Blob> blob, std::function<void()> before_write = nullptr);

  void Reshape(const std::vector<int>& shape);
  const std::vector<int>& shape() const;
  std::string shape_string() const;
  int count() const;
  int count(int start_axis, int end_axis) const;
  int CanonicalAxisIndex(int axis) const;
  int LegacyShape(int axis) const;

  /// Missing indices are 0. Throws for one that is out of range.
  int Offset(const std::vector<int>& indices) const;
  int Offset(int n, int c, int h, int w) const;

  const void* cpu_data();
  void* mutable_cpu_data();
  const void* gpu_data();
  void* mutable_gpu_data();

  // The caller's memory replaces the blob's own, until the blob is reshaped to a larger size.
  void set_cpu_data(void* data);
  void set_gpu_data(void* data);

  // A Net cannot use the caller's memory, so that is copied in before a Forward and out after it.
  void CopyIn();
  void CopyOut();

 private:
  void ForgetOutgrown();
  void AboutToWrite() const;

  std::size_t value_bytes_;
  std::shared_ptr<Blob> shape_;
  std::shared_ptr<Blob> values_;  // The same as shape_ for a Net's blob.
  std::function<void()> before_write_;
  void* host_ = nullptr;  // This and device_ belong to the caller.
  void* device_ = nullptr;
  int given_count_ = 0;
  bool host_is_behind_ = false;
};

}  // namespace adapter
}  // namespace infer
