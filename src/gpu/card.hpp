#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "src/core/device_memory.hpp"
#include "src/gpu/driver.hpp"

namespace infer::gpu {

/// A GPU that has been checked and started. Its copies have finished when they return. Thread-safe.
class Card final : public internal::DeviceMemory {
 public:
  /// Throws an Error with the cause and the mend if the GPU cannot be used.
  explicit Card(int ordinal);

  int ordinal() const override { return info_.ordinal; }
  Driver& driver() const { return *driver_; }

  /// "GPU 0 (NVIDIA A10, PCI 0000:65:00.0)".
  std::string description() const;

  std::shared_ptr<void> Allocate(std::size_t bytes) override;
  void Upload(const void* host, void* device, std::size_t bytes) override;
  void Download(const void* device, void* host, std::size_t bytes) override;

  /// Not zeroed. If there is no room, throws an Error that gives the need and what is free.
  std::shared_ptr<void> AllocateRaw(std::size_t bytes);

  /// A copy on the GPU, or null if there are no `values`.
  template <class T>
  std::shared_ptr<const T> Put(std::span<const T> values) {
    if (values.empty()) return nullptr;
    const std::shared_ptr<void> copy = AllocateRaw(values.size_bytes());
    Upload(values.data(), copy.get(), values.size_bytes());
    return std::static_pointer_cast<const T>(copy);
  }

 private:
  Driver* driver_;
  GpuInfo info_;
};

}  // namespace infer::gpu
