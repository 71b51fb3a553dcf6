#include "src/gpu/card.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <utility>

#include "infer/error.hpp"
#include "src/gpu/survey.hpp"

namespace infer {
namespace gpu {

Card::Card(int ordinal) {
  const Survey survey = Survey::Take();
  RefuseGpuIf(ordinal, survey.WhyNotVisible(ordinal));
  driver_ = survey.module.driver;
  info_ = survey.gpus[ordinal];
  RefuseGpuIf(ordinal, survey.WhyTooOld(info_));
  RefuseGpuIf(ordinal, survey.WhyNotStarted(info_, driver_->Start(ordinal)));
  resources_ = driver_->ResourcesOf(ordinal);
  VLOG(1) << "using " << description() << " through " << survey.module.path;
}

std::string Card::description() const {
  return fmt::format("GPU {} ({})", ordinal(), NameAndPlace(info_));
}

std::shared_ptr<void> Card::AllocateRaw(std::size_t bytes) {
  RefuseIfForked(ordinal());
  // CUDA answers a request for nothing with null.
  std::shared_ptr<void> memory = driver_->Allocate(ordinal(), std::max<std::size_t>(bytes, 1));
  if (memory) return ReleasedWhenIdle(std::move(memory));
  throw OutOfMemory(
      fmt::format("{} is out of memory: another {:.1f} MB are needed, and {:.1f} of its {:.0f} MB "
                  "are free. Use a smaller batch or input.",
                  description(), bytes / 1e6, FreeBytes() / 1e6, info_.memory_bytes / 1e6));
}

std::shared_ptr<void> Card::Lock(const std::shared_ptr<void>& pages, std::size_t bytes) const {
  std::shared_ptr<void> lock = driver_->LockPages(ordinal(), pages.get(), bytes);
  VLOG_IF(1, !lock) << "cannot page-lock " << bytes << " bytes; copying them through a buffer";
  return lock ? ReleasedWhenIdle(std::move(lock), pages) : nullptr;
}

std::shared_ptr<void> Card::ReleasedWhenIdle(std::shared_ptr<void> resource,
                                             std::shared_ptr<void> also) const {
  void* data = resource.get();
  return {data, [driver = driver_, gpu = ordinal(), resource = std::move(resource),
                 also = std::move(also)](void* /*data*/) mutable {
            driver->WaitUntilIdle(gpu);
            resource.reset();
            also.reset();
          }};
}

std::shared_ptr<void> Card::Allocate(std::size_t bytes) {
  std::shared_ptr<void> memory = AllocateRaw(bytes);
  driver_->Zero(ordinal(), memory.get(), bytes);
  return memory;
}

void Card::Upload(const void* host, void* device, std::size_t bytes) {
  RefuseIfForked(ordinal());
  driver_->Copy(ordinal(), Direction::kUpload, host, device, bytes);
}

void Card::Download(const void* device, void* host, std::size_t bytes) {
  RefuseIfForked(ordinal());
  driver_->Copy(ordinal(), Direction::kDownload, device, host, bytes);
}

}  // namespace gpu

std::shared_ptr<internal::DeviceMemory> internal::OpenGpu(int ordinal) {
  return std::make_shared<gpu::Card>(ordinal);
}

}  // namespace infer
