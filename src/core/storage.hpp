#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "infer/blob.hpp"
#include "infer/synced_memory.hpp"
#include "src/core/device_memory.hpp"

namespace infer::internal {

enum class Intent { kRead, kWrite };
enum class Side { kHost, kDevice };

/// Is told before a Blob hands out a pointer or changes its shape. This is how a Net learns which
/// blobs a caller can see, and so which it may not optimise away.
class BlobWatcher {
 public:
  virtual ~BlobWatcher() = default;

  virtual void BeforeAccess(Intent intent, Side side) = 0;
  virtual void BeforeReshape(std::span<const int> /*shape*/) {}

  /// No pointer that was handed out will be used again. Only a garbage collector can know this.
  virtual void Unpin() = 0;
};

/// The bytes behind a Blob or a SyncedMemory: a copy on the host, a copy on a GPU, and which of
/// them is newer. Several Blobs may share one. Its methods do not call its watcher, so the engine
/// can use them without pinning anything.
class Storage {
 public:
  using Head = SyncedMemory::Head;

  explicit Storage(std::size_t size = 0) : size_(size), used_(size) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  // As in SyncedMemory.
  const void* cpu_data();
  void* mutable_cpu_data();
  const void* gpu_data() { return gpu_data(FindGpu()); }
  void* mutable_gpu_data() { return mutable_gpu_data(FindGpu()); }
  Head head() const { return head_; }
  std::size_t size() const { return size_; }

  /// That of the Forward under way; else the one that it is on; else its Net's; else set_device's.
  /// Throws if that cannot be used.
  std::shared_ptr<DeviceMemory> FindGpu() const;

  // The accessors on a given GPU, through which it makes its copies from then on.
  const void* gpu_data(const std::shared_ptr<DeviceMemory>& gpu);
  void* mutable_gpu_data(const std::shared_ptr<DeviceMemory>& gpu);

  /// Sets how many bytes are in use. Only those go to a GPU. Past `size()`, the memory is replaced
  /// and its contents are lost.
  void Resize(std::size_t bytes);

  /// The host's copy, up to date, as a handle that keeps it alive.
  std::shared_ptr<void> ShareHost();

  /// Makes `host`, which must be large enough, the newest copy. After null, the storage must not be
  /// read until it has adopted another.
  void AdoptHost(std::shared_ptr<void> host);

  /// `initialize` writes the first contents when they are needed, unless they are replaced before.
  void InitializeLazily(std::function<void(void*)> initialize) {
    initialize_ = std::move(initialize);
  }

  /// Makes the copy on `side`, if there is one, the newest.
  void MarkNewest(Side side);

  /// Says that the contents are about to be overwritten, so that nothing is copied for them.
  void Discard();

  /// Frees the GPU's copy, even if that alone has the values.
  void DropDeviceCopy();

  /// For memory that each Forward copies: lets a GPU read and write the host's copy directly.
  void AllowPageLocking() { lockable_ = true; }

  /// Makes it part of a Net. Both arguments have to outlive its use.
  void Attach(BlobWatcher& watcher, DeviceHandle& net) {
    watcher_ = &watcher;
    net_ = &net;
  }

  /// Null unless it is part of a Net.
  BlobWatcher* watcher() const { return watcher_; }

 private:
  void LeaveDevice();
  void AllocateHost();

  /// Page-locks the host's copy if it is meant to be, and says whether it is.
  bool LockHost();

  std::size_t size_;
  std::size_t used_;
  Head head_ = Head::kUninitialized;
  std::function<void(void*)> initialize_;
  BlobWatcher* watcher_ = nullptr;
  DeviceHandle* net_ = nullptr;

  std::shared_ptr<void> host_;
  std::shared_ptr<DeviceMemory> device_;
  std::shared_ptr<void> device_data_;
  std::size_t device_size_ = 0;

  bool lockable_ = false;         // A large host copy gets pages of its own.
  bool lock_pending_ = false;     // It has those, and locking them has not been tried.
  std::shared_ptr<void> locked_;  // Keeps them locked.
  bool uploading_ = false;        // The GPU may still be reading them.
};

// blob.hpp declares StorageOf(blob), and ShareStorage(from, to), which makes `to` another view of
// the memory of `from`.

/// See BlobWatcher::Unpin.
inline void Unpin(const Blob& blob) {
  if (BlobWatcher* watcher = StorageOf(blob).watcher()) watcher->Unpin();
}

}  // namespace infer::internal
