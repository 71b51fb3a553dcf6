#pragma once

#include <cstddef>
#include <memory>

#include "infer/export.hpp"

namespace infer {

namespace internal {
class Storage;
}  // namespace internal

/// A buffer with a copy on the host and one on a GPU. Each is allocated when first asked for and
/// refreshed only when the other has changed. Memory that nobody wrote reads as zero. A Blob's
/// values are kept in the same way, and a layer may use this for what is not floats.
///
/// Host pointers are aligned to 64 bytes, and valid for the object's life. So are device pointers,
/// unless a Net takes the memory to another GPU.
/// Not thread-safe: even the read accessors may copy.
class INFER_API SyncedMemory {
 public:
  /// Where the newest bytes are.
  enum class Head { kUninitialized, kAtCpu, kAtGpu, kSynced };

  explicit SyncedMemory(std::size_t size);
  SyncedMemory(const SyncedMemory&) = delete;
  SyncedMemory& operator=(const SyncedMemory&) = delete;
  ~SyncedMemory();

  const void* cpu_data();

  /// As `cpu_data`, and marks the GPU's copy as out of date.
  void* mutable_cpu_data();

  /// A pointer into a GPU's memory: during a Forward the Net's, else the one that `set_device` had
  /// chosen at first use. Throws if that GPU cannot be used.
  const void* gpu_data();

  /// As `gpu_data`, and marks the host's copy as out of date.
  void* mutable_gpu_data();

  Head head() const;

  /// In bytes.
  std::size_t size() const;

 private:
  std::unique_ptr<internal::Storage> storage_;
};

}  // namespace infer
