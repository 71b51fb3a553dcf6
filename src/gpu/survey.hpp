#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "infer/device.hpp"
#include "src/gpu/module.hpp"
#include "src/gpu/visible_devices.hpp"

namespace infer::gpu {

/// What this process has by way of GPUs, and why not more. Taking it touches none of them.
struct Survey {
  Module module;
  VisibleDevices visible;
  About about{};
  Status status = Status::kSuccess;
  std::vector<GpuInfo> gpus{};

  static Survey Take();

  // Each says what is wrong and how to fix it, starting in lower case, or is empty if all is well.
  std::string WhyNoGpus() const;
  std::string WhyNotVisible(int ordinal) const;
  std::string WhyTooOld(const GpuInfo& gpu) const;

  /// For what Driver::Start returned.
  std::string WhyNotStarted(const GpuInfo& gpu, Status failure) const;
};

/// Throws unless `why_not` is empty.
void RefuseGpuIf(int ordinal, const std::string& why_not);

/// Throws in a process that was forked after CUDA had started, where any call into it may hang.
void RefuseIfForked(int ordinal);

/// "12.4" for 12040.
std::string CudaVersion(int number);

/// "NVIDIA A10, PCI 0000:65:00.0".
std::string NameAndPlace(const GpuInfo& gpu);

}  // namespace infer::gpu
