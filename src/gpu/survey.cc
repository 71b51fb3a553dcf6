#include "src/gpu/survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "infer/error.hpp"
#include "src/core/device_memory.hpp"
#include "src/os/fork.hpp"
#include "src/os/resources.hpp"

namespace infer {
namespace gpu {
namespace {

constexpr char kForked[] =
    "this process was forked after CUDA had started in its parent, and CUDA does not survive that. "
    "set_mode_gpu starts it too, as does listing the GPUs. Fork before those, or start the child "
    "as "
    "a new program (in Python, with multiprocessing's \"spawn\").";

/// The process in which CUDA has started, or 0.
std::atomic<int> cuda_process;

bool IsForked() {
  const int owner = cuda_process;
  return owner != 0 && owner != os::ProcessId();
}

/// This is what starts CUDA.
Status CountDevices(Driver& driver, int& count) {
  const Status status = driver.CountDevices(count);
  if (status == Status::kSuccess) cuda_process = os::ProcessId();
  return status;
}

int Capability(const GpuInfo& gpu) { return 10 * gpu.capability_major + gpu.capability_minor; }

/// Why a module that has loaded lists no GPU.
std::string WhyDriverFails(const Survey& survey) {
  const About& about = survey.about;
  switch (survey.status) {
    case Status::kSuccess:
    case Status::kNoDevice:
      if (!survey.visible.value) {
        return "the NVIDIA driver finds no device. Check with nvidia-smi; a container needs "
               "`--gpus all`.";
      }
      return fmt::format(
          "{} leaves no device of this machine. Compare it with `nvidia-smi -L`, or unset it.",
          survey.visible.Setting());
    case Status::kStubLibrary:
      return "the libcuda that was loaded is the CUDA toolkit's stub, not a driver. Take the "
             "`stubs` folder out of LD_LIBRARY_PATH.";
    case Status::kInsufficientDriver:
      if (about.driver == 0) {
        return "no NVIDIA driver is installed, or this process cannot see it. Install one; a "
               "container needs `--gpus all`.";
      }
      return fmt::format(
          "the NVIDIA driver is too old: it supports CUDA {0}, and infer was built with "
          "CUDA {1}. Update the driver, or build infer with CUDA {0}.",
          CudaVersion(about.driver), CudaVersion(about.runtime));
    case Status::kDriverMismatch:
    case Status::kCompatNotSupported:
      return "the NVIDIA driver's library and its kernel module do not match. Reboot after "
             "updating "
             "a driver; in a container, remove the cuda-compat package.";
    case Status::kSystemNotReady:
      return "the NVIDIA driver is not ready. On a machine with NVSwitch, start "
             "nvidia-fabricmanager.";
    case Status::kInitializationError:
      return "CUDA cannot start in this process, as happens after a fork() from one that used it. "
             "Fork before the first use of a GPU.";
    default:
      return fmt::format("the CUDA driver fails with {}. Check it with nvidia-smi.",
                         survey.module.driver->Name(survey.status));
  }
}

std::string WithMistake(const std::string& cause, const VisibleDevices& visible) {
  const std::string mistake = visible.Mistake();
  return mistake.empty() ? cause : fmt::format("{} Also, {}", cause, mistake);
}

}  // namespace

Survey Survey::Take() {
  Survey survey{IsForked() ? Module{.failure = kForked} : LoadModule(),
                VisibleDevices::FromEnvironment()};
  Driver* driver = survey.module.driver;
  if (driver == nullptr) return survey;
  survey.about = driver->about();
  int count = 0;
  survey.status = CountDevices(*driver, count);
  for (int ordinal = 0; survey.status == Status::kSuccess && ordinal < count; ++ordinal) {
    GpuInfo& gpu = survey.gpus.emplace_back(driver->Describe(ordinal));
    gpu.numa_node = os::NumaNode(gpu.pci_id);
  }
  return survey;
}

std::string Survey::WhyNoGpus() const {
  if (!gpus.empty()) return "";
  if (module.driver == nullptr) return WithMistake(module.failure, visible);
  const bool driver_works = status == Status::kSuccess || status == Status::kNoDevice;
  if (driver_works && !visible.Mistake().empty()) return visible.Mistake();
  return WithMistake(WhyDriverFails(*this), visible);
}

std::string Survey::WhyNotVisible(int ordinal) const {
  if (gpus.empty()) return WhyNoGpus();
  if (ordinal < std::ssize(gpus)) return "";
  std::vector<std::string> list;
  list.reserve(gpus.size());
  for (const GpuInfo& gpu : gpus)
    list.push_back(fmt::format("{} ({})", gpu.ordinal, NameAndPlace(gpu)));
  return WithMistake(
      fmt::format("{} {}, numbered {}.",
                  visible.value ? visible.Setting() + " leaves" : "this machine has",
                  gpus.size() == 1 ? "one device" : fmt::format("{} devices", gpus.size()),
                  fmt::join(list, ", ")),
      visible);
}

std::string Survey::WhyTooOld(const GpuInfo& gpu) const {
  constexpr int kOldestForCuda12 = 50;  // And for cuDNN 9.
  constexpr int kOldestForCuda13 = 75;
  const int oldest = about.runtime >= 13000 ? kOldestForCuda13 : kOldestForCuda12;
  if (Capability(gpu) >= oldest) return "";
  return fmt::format("the {} has compute capability {}.{}, and CUDA {} needs {}.{} or more. {}",
                     gpu.name, gpu.capability_major, gpu.capability_minor,
                     CudaVersion(about.runtime), oldest / 10, oldest % 10,
                     Capability(gpu) >= kOldestForCuda12
                         ? "Build infer with CUDA 12 and cuDNN 9.10 or earlier, which support it."
                         : "No CUDA release that infer can use supports it.");
}

std::string Survey::WhyNotStarted(const GpuInfo& gpu, Status failure) const {
  switch (failure) {
    case Status::kSuccess:
      return "";
    case Status::kNoKernelImage:
    case Status::kUnsupportedPtx:
      return fmt::format(
          "the {0} has architecture {1}, and infer was built for {2}. Build it with "
          "-DCMAKE_CUDA_ARCHITECTURES={1}.",
          gpu.name, Capability(gpu), fmt::join(about.architectures, ", "));
    case Status::kDevicesUnavailable:
      return fmt::format("the {} is in exclusive mode and another process has it. See nvidia-smi.",
                         gpu.name);
    case Status::kOutOfMemory:
      return fmt::format(
          "the {} has no memory left even to start on. See nvidia-smi for what fills it.",
          gpu.name);
    default:
      return fmt::format("the {} fails to start with {}.", gpu.name, module.driver->Name(failure));
  }
}

void RefuseGpuIf(int ordinal, const std::string& why_not) {
  if (why_not.empty()) return;
  throw Error(
      fmt::format("GPU {} was requested, but {} To run on the CPU instead, set INFER_DEVICE=cpu.",
                  ordinal, why_not));
}

void RefuseIfForked(int ordinal) {
  if (IsForked()) RefuseGpuIf(ordinal, kForked);
}

std::string CudaVersion(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

std::string NameAndPlace(const GpuInfo& gpu) {
  return fmt::format("{}, PCI {}", gpu.name, gpu.pci_id);
}

}  // namespace gpu

GpuSurvey SurveyGpus() {
  const auto survey = gpu::Survey::Take();
  const gpu::About& about = survey.about;
  GpuSurvey result{.visible_devices = survey.visible.Meaning(),
                   .device_order = gpu::DeviceOrderMeaning(gpu::GetEnv("CUDA_DEVICE_ORDER")),
                   .gpus = survey.gpus};
  if (survey.module.driver != nullptr) {
    result.build = {survey.module.path, about.stand_in, gpu::CudaVersion(about.runtime),
                    about.cudnn,        about.cublas,   about.architectures};
  }
  if (about.driver > 0) result.driver_cuda = gpu::CudaVersion(about.driver);
  if (survey.gpus.empty()) result.problems.push_back(survey.WhyNoGpus());
  for (const GpuInfo& gpu : survey.gpus) {
    if (const std::string why = survey.WhyTooOld(gpu); !why.empty())
      result.problems.push_back(fmt::format("GPU {} cannot be used: {}", gpu.ordinal, why));
  }
  return result;
}

std::vector<GpuInfo> ListGpus() {
  const auto survey = gpu::Survey::Take();
  if (survey.gpus.empty()) throw Error("there is no GPU to use: " + survey.WhyNoGpus());
  return survey.gpus;
}

void internal::RequireVisibleGpu(int ordinal) {
  gpu::RefuseIfForked(ordinal);
  // Programs ask before every picture, and describing devices is slow, so first the quick way.
  int count = 0;
  gpu::Driver* driver = gpu::LoadModule().driver;
  if (driver != nullptr && gpu::CountDevices(*driver, count) == gpu::Status::kSuccess &&
      ordinal < count)
    return;
  gpu::RefuseGpuIf(ordinal, gpu::Survey::Take().WhyNotVisible(ordinal));
}

}  // namespace infer
