#pragma once

#include <string>

#include "src/gpu/driver.hpp"

namespace infer::gpu {

struct Module {
  Driver* driver = nullptr;
  std::string path{};
  std::string failure{};  // If there is no driver: what is wrong and how to fix it.
};

/// Loads the module that INFER_CUDA_MODULE names, or else the libinfer_cuda.so that was built or
/// installed with this code. It stays loaded, as CUDA does not survive unloading. Thread-safe.
Module LoadModule();

/// What is wrong and how to fix it, given what dlerror said about `path`.
std::string ExplainLoadFailure(const std::string& path, const std::string& error,
                               bool built_with_cuda);

}  // namespace infer::gpu
