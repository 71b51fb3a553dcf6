#pragma once

// What a Net can tell about its plan and its runs.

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

  /// By name, without the inputs and the Splits that Caffe inserts.
  std::vector<std::string> layers_on_gpu{};
  std::vector<std::string> layers_on_cpu{};

  /// Of blobs, to the GPU and back. Weights go there once, and are not counted.
  int uploads = 0;
  int downloads = 0;
  std::size_t uploaded_bytes = 0;
  std::size_t downloaded_bytes = 0;

  /// For people: what has cost this Net or its clones speed on the GPU, such as a tuning cache that
  /// cannot be written. The results are right all the same.
  std::vector<std::string> warnings{};

  /// One line for people: the device, and how many layers ran there.
  std::string Describe() const;
};

struct PlanSummary {
  struct Step {
    /// For people, such as "winograd 4x4". A layer that runs its own forward has "plain".
    std::string method{};

    /// The layers that are fused into it, as indices into `Net::layers`.
    std::vector<int> layers{};

    /// Those of the direct method, whichever is used.
    double multiply_adds = 0;

    /// On a GPU: it runs on a slow kernel, as no faster one passed its check.
    bool is_fallback = false;
  };

  std::vector<Step> steps{};

  /// That of the CPU's kernels, as INFER_ISA spells it.
  std::string instruction_set{};

  /// With shared weights counted once.
  std::size_t parameters = 0;

  /// The memory that the plan takes for inner values, and what all blobs would take without it.
  std::size_t working_bytes = 0;
  std::size_t blob_bytes = 0;
};

struct StepTimes {
  /// For each step of the PlanSummary.
  std::vector<double> seconds{};

  /// Of all copies of blobs to a GPU, and back.
  double upload_seconds = 0;
  double download_seconds = 0;
};

}  // namespace infer
