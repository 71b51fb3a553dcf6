#pragma once

#include <vector>

namespace infer::gpu {

/// The device addresses of one run. A CUDA Graph holds for as long as they stay the same.
struct Frame {
  std::vector<const void*> inputs;
  std::vector<void*> outputs;
  void* saved = nullptr;
  void* arena = nullptr;
  void* scratch = nullptr;

  bool operator==(const Frame&) const = default;
};

}  // namespace infer::gpu
