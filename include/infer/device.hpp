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

  /// Names a GPU without touching it. Throws if `ordinal` is negative.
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

// A Net that was not given a device follows these settings, also after it is loaded. A thread sees
// its own setting if it has made one, and otherwise the latest made by any thread. Once a Net has
// run on a GPU, only a setting of the thread that calls it moves it.
//
// A request for a GPU that cannot be met throws, and changes nothing. INFER_DEVICE=cpu in the
// environment overrides every request. All four are thread-safe.

INFER_API void set_mode_cpu();
INFER_API void set_mode_gpu();

/// Chooses the GPU that GPU mode uses; 0 until then. Does not change the mode, nor CUDA's own
/// current device: a Net sets that for the calling thread whenever it uses its GPU, and leaves it
/// so.
INFER_API void set_device(int ordinal);

/// The device that the settings select for the calling thread.
INFER_API Device current_device();

/// The arithmetic of convolutions and InnerProducts. Sums always have 32 bits.
enum class Precision {
  kFp32,  ///< True single precision, as on the CPU.
  kTf32,  ///< GPU: tensor cores may round the factors to 10 bits of fraction.
  kFp16,  ///< GPU: weights and inner values are in half precision, and must stay below 65504.
  kInt8,  ///< CPU: weights and inner values have 8 bits. Needs `NetOptions::calibration`.
};

struct GpuInfo {
  /// As this process numbers it, after CUDA_VISIBLE_DEVICES. nvidia-smi may have another number for
  /// it, but shows the same UUID and PCI id.
  int ordinal = 0;
  std::string name{};
  int capability_major = 0;
  int capability_minor = 0;
  std::size_t memory_bytes = 0;
  std::string uuid{};
  std::string pci_id{};

  /// Absent where the firmware does not say, which is normal.
  std::optional<int> numa_node{};
};

/// The GPUs that this process can see. If there are none, throws an Error that says why. This
/// starts CUDA, but takes no memory on any of them.
INFER_API std::vector<GpuInfo> ListGpus();

/// What `infer device_query` shows. Its texts are for people.
struct GpuSurvey {
  /// The CUDA module that was loaded, and what it was built with.
  struct Build {
    std::string module{};
    bool stand_in = false;  ///< It is the tests' imitation of a GPU.
    std::string cuda{};
    std::string cudnn{};
    std::string cublas{};
    std::vector<int> architectures{};
  };

  std::optional<Build> build{};

  /// The newest CUDA that the driver supports, if there is a driver.
  std::optional<std::string> driver_cuda{};

  // What CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER do as they are set now.
  std::string visible_devices{};
  std::string device_order{};

  std::vector<GpuInfo> gpus{};

  /// Why there is no GPU, or else why each of those that are too old cannot be used.
  std::vector<std::string> problems{};
};

/// As ListGpus, but it gives the reasons instead of throwing.
INFER_API GpuSurvey SurveyGpus();

}  // namespace infer
