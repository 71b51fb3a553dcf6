#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "infer/error.hpp"
#include "infer/export.hpp"

namespace infer {

/// The CPU, or one GPU.
class INFER_API Device {
 public:
  static Device Cpu() { return Device(-1); }

  /// Refers to a GPU by its number, without initialising it. Throws if `ordinal` is negative.
  static Device Gpu(int ordinal);

  bool is_gpu() const { return ordinal_ >= 0; }

  /// The GPU's number, or -1 for the CPU.
  int ordinal() const { return ordinal_; }

  /// "CPU" or "GPU 0".
  std::string name() const;

  bool operator==(const Device&) const = default;

 private:
  explicit Device(int ordinal) : ordinal_(ordinal) {}

  int ordinal_;
};

// These four functions choose the device of every Net that has no `NetOptions::device`, including
// Nets that are already loaded. All are thread-safe.
//
// A thread uses its own setting if it has made one, and otherwise the latest setting made by any
// thread. But once a Net has run on a GPU, it moves to another device only if the thread that calls
// it has chosen one itself.
//
// A request for a GPU that cannot be used throws, and changes nothing. INFER_DEVICE=cpu in the
// environment overrides every request.

INFER_API void set_mode_cpu();
INFER_API void set_mode_gpu();

/// Chooses the GPU for GPU mode; the default is 0. It changes neither the mode nor CUDA's current
/// device. A Net makes its GPU the calling thread's current CUDA device whenever it uses that GPU,
/// and does not restore the previous one.
INFER_API void set_device(int ordinal);

/// The device that the settings select for the calling thread.
INFER_API Device current_device();

/// The precision of convolutions and InnerProduct layers. Sums are always accumulated in 32 bits.
enum class Precision {
  kFp32,  ///< True single precision, as on the CPU.
  kTf32,  ///< GPU: tensor cores may round the operands to 10 bits of mantissa.
  kFp16,  ///< GPU: weights and activations are in half precision, and must stay below 65504.
  kInt8,  ///< CPU: weights and activations have 8 bits. Needs `NetOptions::calibration`.
};

struct GpuInfo {
  /// The GPU's number in this process, after CUDA_VISIBLE_DEVICES is applied. nvidia-smi may number
  /// it differently, but shows the same UUID and PCI id.
  int ordinal = 0;
  std::string name{};
  int capability_major = 0;
  int capability_minor = 0;
  std::size_t memory_bytes = 0;
  std::string uuid{};
  std::string pci_id{};

  /// Absent if the firmware reports none, which is normal.
  std::optional<int> numa_node{};
};

/// Lists the GPUs that this process can see. If there are none, throws an Error that says why. It
/// initialises CUDA, but allocates no memory on any GPU.
INFER_API std::vector<GpuInfo> ListGpus();

/// The information that `infer device_query` prints. Its strings are for display, not for parsing.
struct GpuSurvey {
  /// The CUDA module that was loaded, and what it was built with.
  struct Build {
    std::string module{};
    bool stand_in = false;  ///< Whether the module is the simulated GPU of the tests.
    std::string cuda{};
    std::string cudnn{};
    std::string cublas{};
    std::vector<int> architectures{};
  };

  std::optional<Build> build{};

  /// The newest CUDA version that the driver supports. Absent if there is no driver.
  std::optional<std::string> driver_cuda{};

  // Descriptions of the current effect of CUDA_VISIBLE_DEVICES and of CUDA_DEVICE_ORDER.
  std::string visible_devices{};
  std::string device_order{};

  std::vector<GpuInfo> gpus{};

  /// If `gpus` is empty, the reason. Otherwise, one message for each GPU that is too old to use.
  std::vector<std::string> problems{};
};

/// Like ListGpus, but reports problems in the result instead of throwing.
INFER_API GpuSurvey SurveyGpus();

}  // namespace infer
