#include "src/core/storage.hpp"

#include <glog/logging.h>

#include <algorithm>

#include "infer/error.hpp"
#include "src/core/allocate.hpp"
#include "src/core/mode.hpp"

namespace infer::internal {
namespace {

/// The GPU of the Forward that this thread is in, or null.
const std::shared_ptr<DeviceMemory>* RunningGpu() {
  const DeviceHandle* net = DeviceHandle::current();
  return net != nullptr && net->running ? &net->running : nullptr;
}

}  // namespace

DeviceHandle*& DeviceHandle::current() {
  thread_local DeviceHandle* handle = nullptr;
  return handle;
}

const void* Storage::cpu_data() {
  if (!host_) AllocateHost();
  if (head_ == Head::kUninitialized) {
    if (initialize_) initialize_(host_.get());
    initialize_ = nullptr;
    head_ = Head::kAtCpu;
  } else if (head_ == Head::kAtGpu) {
    // What was written may still be on its way through the running Net's stream.
    if (const auto* gpu = RunningGpu(); gpu != nullptr && (*gpu)->ordinal() == device_->ordinal())
      device_ = *gpu;
    const std::size_t bytes = std::min(used_, device_size_);
    VLOG(1) << "copying " << bytes << " bytes from GPU " << device_->ordinal();
    LockHost() ? device_->DownloadLocked(device_data_.get(), host_.get(), bytes)
               : device_->Download(device_data_.get(), host_.get(), bytes);
    head_ = Head::kSynced;
  }
  return host_.get();
}

void* Storage::mutable_cpu_data() {
  cpu_data();
  if (std::exchange(uploading_, false)) device_->FinishUploads();
  head_ = Head::kAtCpu;
  return host_.get();
}

std::shared_ptr<DeviceMemory> Storage::FindGpu() const {
  if (const auto* gpu = RunningGpu()) return *gpu;
  if (device_) return device_;
  DeviceHandle* net = net_ != nullptr ? net_ : DeviceHandle::current();
  return net != nullptr ? net->Open() : OpenGpu(ChosenGpu());
}

const void* Storage::gpu_data(const std::shared_ptr<DeviceMemory>& gpu) {
  if (device_ && device_->ordinal() != gpu->ordinal()) LeaveDevice();
  device_ = gpu;
  if (initialize_) cpu_data();
  if (!device_data_ || device_size_ < used_) {
    LeaveDevice();
    device_data_ = device_->Allocate(used_);
    device_size_ = used_;
  }
  if (head_ == Head::kUninitialized) {
    head_ = Head::kAtGpu;
  } else if (head_ == Head::kAtCpu) {
    VLOG(1) << "copying " << used_ << " bytes to GPU " << device_->ordinal();
    uploading_ = LockHost();
    uploading_ ? device_->UploadLocked(host_.get(), device_data_.get(), used_)
               : device_->Upload(host_.get(), device_data_.get(), used_);
    head_ = Head::kSynced;
  }
  return device_data_.get();
}

void* Storage::mutable_gpu_data(const std::shared_ptr<DeviceMemory>& gpu) {
  gpu_data(gpu);
  head_ = Head::kAtGpu;
  return device_data_.get();
}

void Storage::Resize(std::size_t bytes) {
  if (initialize_ && bytes != used_) cpu_data();
  if (bytes > size_) {
    size_ = bytes;
    head_ = Head::kUninitialized;
    locked_.reset();
    host_.reset();
    LeaveDevice();
  }
  // Only the bytes that were in use are in sync.
  if (bytes > used_ && head_ == Head::kSynced) head_ = Head::kAtCpu;
  used_ = bytes;
}

void Storage::AllocateHost() {
  // Less than this is copied through a pinned buffer in a few microseconds.
  constexpr std::size_t kLeastLocked = std::size_t{64} << 10;
  const auto allocate = [this](std::size_t bytes) {
    lock_pending_ = lockable_ && bytes >= kLeastLocked;
    host_ = lock_pending_ ? AllocatePages(bytes) : AllocateZeroed(bytes);
    size_ = bytes;
  };
  try {
    allocate(size_);
  } catch (const Error&) {
    // A Blob's largest shape may be one for which there never was the memory.
    if (used_ == size_) throw;
    allocate(used_);
  }
}

bool Storage::LockHost() {
  if (std::exchange(lock_pending_, false)) locked_ = device_->LockPages(host_, size_);
  return locked_ != nullptr;
}

std::shared_ptr<void> Storage::ShareHost() {
  cpu_data();
  return host_;
}

void Storage::AdoptHost(std::shared_ptr<void> host) {
  host_ = std::move(host);
  initialize_ = nullptr;
  locked_.reset();
  lock_pending_ = false;
  head_ = Head::kAtCpu;
}

void Storage::MarkNewest(Side side) {
  if (side == Side::kHost && host_) head_ = Head::kAtCpu;
  if (side == Side::kDevice && device_data_) head_ = Head::kAtGpu;
}

void Storage::Discard() {
  initialize_ = nullptr;
  head_ = Head::kUninitialized;
}

void Storage::DropDeviceCopy() {
  if (head_ == Head::kAtGpu) Discard();
  LeaveDevice();
}

void Storage::LeaveDevice() {
  if (head_ == Head::kAtGpu || head_ == Head::kSynced) mutable_cpu_data();
  device_data_.reset();
  device_size_ = 0;
}

}  // namespace infer::internal
