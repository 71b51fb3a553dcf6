#include "src/gpu/module.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <system_error>

#include "infer/version.hpp"
#include "src/os/library.hpp"

namespace infer::gpu {
namespace {

constexpr char kFileName[] = "libinfer_cuda.so";

std::string ModulePath() {
  const char* path = os::TrustedEnv("INFER_CUDA_MODULE");
  return path != nullptr && *path != '\0' ? path : os::FindModule(kFileName);
}

bool IsInPythonPackage(std::filesystem::path module) {
  std::error_code unknown;
  return module.has_parent_path() &&
         std::filesystem::exists(module.replace_filename("__init__.py"), unknown);
}

/// How to get the library that the module at `path` lacks.
const char* HowToGetLibraries(const std::string& path, const std::string& error) {
  if (!IsInPythonPackage(path))
    return "Install CUDA's cuBLAS and cuDNN 9, or add their folder to LD_LIBRARY_PATH.";
  // The extra is for CUDA 13, which only a module that was built from source may not match.
  if (error.starts_with("libcublasLt.so.12"))
    return "Install NVIDIA's libraries with `pip install nvidia-cudnn-cu12 nvidia-cublas-cu12`.";
  return "Install NVIDIA's libraries with `pip install 'libinfer[cuda]'`, or add their folder to "
         "LD_LIBRARY_PATH.";
}

}  // namespace

std::string ExplainLoadFailure(const std::string& path, const std::string& error,
                               bool built_with_cuda) {
  if (!error.starts_with(path)) {
    return fmt::format("{} needs a library that cannot be loaded ({}). {}", path, error,
                       HowToGetLibraries(path, error));
  }
  if (path != kFileName) return fmt::format("the CUDA module cannot be loaded ({}).", error);
  if (built_with_cuda) {
    return fmt::format(
        "{} is neither beside libinfer nor on the library path. Build it with tools/build.sh, "
        "install the package infer-cuda, or give the module's path in INFER_CUDA_MODULE.",
        path);
  }
  return "this copy of infer was built without CUDA. Install the CUDA toolkit (12 or later) and "
         "cuDNN 9, and build it again with -DINFER_CUDA=ON.";
}

Module LoadModule() {
  Module module{.path = ModulePath()};
  const os::Library library(module.path);
  if (!library.failure().empty()) {
    module.failure = ExplainLoadFailure(module.path, library.failure(), INFER_BUILT_WITH_CUDA != 0);
    return module;
  }
  auto* entry = library.Find<decltype(InferGpuDriver)>("InferGpuDriver");
  if (entry != nullptr) module.driver = entry(kVersion);
  if (module.driver == nullptr) {
    module.failure = fmt::format("{} is not the CUDA module of infer {}. Install the one that is.",
                                 module.path, kVersion);
  }
  return module;
}

}  // namespace infer::gpu
