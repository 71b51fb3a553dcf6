#pragma once

#include <cstddef>
#include <memory>

#include "infer/export.hpp"

namespace infer {

namespace internal {
class Storage;
}  // namespace internal

/// A buffer with one copy in host (CPU) memory and one on a GPU. Each copy is allocated on first
/// use, and is updated only when the other has changed. Memory that was never written reads as
/// zero. Blob stores its floats in the same way; a layer can use this class for other types.
///
/// Host pointers are aligned to 64 bytes, and are valid for the object's lifetime. So are device
/// pointers, unless a Net moves the memory to another GPU. Not thread-safe: even the read-only
/// accessors may copy.
class INFER_API SyncedMemory {
 public:
  /// Which copy is up to date.
  enum class Head { kUninitialized, kAtCpu, kAtGpu, kSynced };

  explicit SyncedMemory(std::size_t size);
  SyncedMemory(const SyncedMemory&) = delete;
  SyncedMemory& operator=(const SyncedMemory&) = delete;
  ~SyncedMemory();

  const void* cpu_data();

  /// Like `cpu_data`, and marks the GPU's copy as out of date.
  void* mutable_cpu_data();

  /// A pointer into GPU memory. During a Forward it is on the Net's GPU, and otherwise on the GPU
  /// that `set_device` had selected at first use. Throws if that GPU cannot be used.
  const void* gpu_data();

  /// Like `gpu_data`, and marks the host's copy as out of date.
  void* mutable_gpu_data();

  Head head() const;

  /// In bytes.
  std::size_t size() const;

 private:
  std::unique_ptr<internal::Storage> storage_;
};

}  // namespace infer
