#pragma once

#include <cstddef>
#include <memory>

namespace infer::internal {

/// The seam between a Storage and a GPU. Failures are thrown as Error.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  virtual int ordinal() const = 0;

  /// The memory reads as zero, and may outlive this object.
  virtual std::shared_ptr<void> Allocate(std::size_t bytes) = 0;

  // When they return, the host's side is the caller's again.
  virtual void Upload(const void* host, void* device, std::size_t bytes) = 0;
  virtual void Download(const void* device, void* host, std::size_t bytes) = 0;

  /// Pins whole `pages` of host memory, and keeps them, while the result lives. Null if that is not
  /// possible, or of no use here.
  virtual std::shared_ptr<void> LockPages(const std::shared_ptr<void>& /*pages*/,
                                          std::size_t /*bytes*/) {
    return nullptr;
  }

  // For memory that LockPages has pinned, which the GPU reaches by itself. During a Forward, the
  // upload may still be reading it until FinishUploads.
  virtual void UploadLocked(const void* host, void* device, std::size_t bytes) {
    Upload(host, device, bytes);
  }
  virtual void DownloadLocked(const void* device, void* host, std::size_t bytes) {
    Download(device, host, bytes);
  }
  virtual void FinishUploads() {}
};

/// How memory finds the GPU of a Net. Each Net has one.
class DeviceHandle {
 public:
  virtual ~DeviceHandle() = default;

  /// The GPU that the Net uses, or would use. Throws if that cannot be opened.
  virtual std::shared_ptr<DeviceMemory> Open() = 0;

  /// That of the Net whose layers this thread is calling, or null. A layer's own Blobs belong to
  /// no Net, and find it in this way.
  static DeviceHandle*& current();

  /// Set during a Forward on a GPU. All memory that is used meanwhile is copied through it, and so
  /// in the order of the Net's stream.
  std::shared_ptr<DeviceMemory> running;
};

// Defined in src/gpu. They throw an Error that says why the GPU cannot be used.

/// Checks that there is such a GPU, without touching it.
void RequireVisibleGpu(int ordinal);

/// Makes a GPU ready for use.
std::shared_ptr<DeviceMemory> OpenGpu(int ordinal);

}  // namespace infer::internal
