#pragma once

// The reports that a Net gives about its plan and its runs. <infer/net.hpp> explains the plan.

#include <cstddef>
#include <string>
#include <vector>

#include "infer/device.hpp"
#include "infer/export.hpp"

namespace infer {

/// Where the last Forward ran, and what has been copied since it began.
struct INFER_API RunReport {
  Device device = Device::Cpu();

  /// "GPU 0 (NVIDIA A10, PCI 0000:65:00.0)", or "CPU".
  std::string device_description = "CPU";

  /// Layer names. Input layers and automatically inserted Split layers are not listed.
  std::vector<std::string> layers_on_gpu{};
  std::vector<std::string> layers_on_cpu{};

  /// Copies of blobs to and from the GPU. Weights are uploaded once, and are not counted.
  int uploads = 0;
  int downloads = 0;
  std::size_t uploaded_bytes = 0;
  std::size_t downloaded_bytes = 0;

  /// Messages for the user about anything that has slowed this Net or its clones on the GPU, such
  /// as a tuning cache that cannot be written. The results are still correct.
  std::vector<std::string> warnings{};

  /// A human-readable line with the device, and the number of layers that ran on it.
  std::string Describe() const;
};

struct PlanSummary {
  struct Step {
    /// The algorithm's name for display, such as "winograd 4x4". It is "plain" for a layer that
    /// runs its own Forward_cpu or Forward_gpu.
    std::string method{};

    /// The layers that are fused into this step, as indices into `Net::layers`.
    std::vector<int> layers{};

    /// Counted as for the direct algorithm, even if one that saves multiplications is used.
    double multiply_adds = 0;

    /// On a GPU: the step uses a slow kernel, because no faster one passed its correctness check.
    bool is_fallback = false;
  };

  std::vector<Step> steps{};

  /// The instruction set of the CPU kernels, spelled as for the environment variable INFER_ISA.
  std::string instruction_set{};

  /// The number of weight values. Weights that several layers share are counted once.
  std::size_t parameters = 0;

  /// The memory that the plan uses for intermediate values, and the memory that all blobs would
  /// need if none were reused.
  std::size_t working_bytes = 0;
  std::size_t blob_bytes = 0;
};

struct StepTimes {
  /// The time of each step of the PlanSummary.
  std::vector<double> seconds{};

  /// The total time spent copying blobs to and from a GPU.
  double upload_seconds = 0;
  double download_seconds = 0;
};

}  // namespace infer
