#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "infer/error.hpp"
#include "src/core/device_memory.hpp"
#include "src/gpu/driver.hpp"

namespace infer::gpu {

struct OutOfMemory : Error {
  using Error::Error;
};

/// A GPU that has been checked and started. Its copies have finished when they return. Thread-safe.
class Card final : public internal::DeviceMemory {
 public:
  /// Throws an Error that says what is wrong and how to fix it, if the GPU cannot be used.
  explicit Card(int ordinal);

  int ordinal() const override { return info_.ordinal; }
  Driver& driver() const { return *driver_; }
  const GpuInfo& info() const { return info_; }
  const Resources& resources() const { return resources_; }
  std::size_t FreeBytes() const { return driver_->FreeBytes(ordinal()); }

  /// "GPU 0 (NVIDIA A10, PCI 0000:65:00.0)".
  std::string description() const;

  std::shared_ptr<void> Allocate(std::size_t bytes) override;
  void Upload(const void* host, void* device, std::size_t bytes) override;
  void Download(const void* device, void* host, std::size_t bytes) override;

  /// Not zeroed. If there is no room, throws an OutOfMemory that gives the need and what is free.
  /// Freeing it waits for all work that is queued on the GPU.
  std::shared_ptr<void> AllocateRaw(std::size_t bytes);

  /// As DeviceMemory::LockPages, for a Session.
  std::shared_ptr<void> Lock(const std::shared_ptr<void>& pages, std::size_t bytes) const;

  /// A copy on the GPU, or null if there are no `values`.
  template <class T>
  std::shared_ptr<const T> Put(std::span<const T> values) {
    if (values.empty()) return nullptr;
    const std::shared_ptr<void> copy = AllocateRaw(values.size_bytes());
    Upload(values.data(), copy.get(), values.size_bytes());
    return std::static_pointer_cast<const T>(copy);
  }

 private:
  /// `resource`, which is let go of only once the GPU is idle, and then `also`. CUDA does not
  /// promise to wait before it frees memory that queued work still uses.
  std::shared_ptr<void> ReleasedWhenIdle(std::shared_ptr<void> resource,
                                         std::shared_ptr<void> also = nullptr) const;

  Driver* driver_;
  GpuInfo info_;
  Resources resources_;
};

/// Memory on a GPU that is allocated anew, without its contents, when more is needed.
class DeviceBuffer {
 public:
  void* Reserve(Card& card, std::size_t bytes) {
    if (!data_ || bytes > bytes_) {
      data_.reset();  // First, so that old and new need not fit side by side.
      data_ = card.AllocateRaw(bytes);
      bytes_ = bytes;
    }
    return data_.get();
  }

 private:
  std::shared_ptr<void> data_;
  std::size_t bytes_ = 0;
};

}  // namespace infer::gpu
