#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "infer/onnx.hpp"
#include "src/onnx/write.hpp"

namespace infer::internal {

/// ExportOnnx, for a clone that it may reshape. Python makes that itself, since its layers belong
/// to it.
std::vector<std::string> ExportClone(Net& clone, const std::filesystem::path& file,
                                     const OnnxOptions& options,
                                     std::size_t most_file_bytes = onnx::kMostFileBytes);

}  // namespace infer::internal
