#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/net.hpp"

namespace infer {

struct OnnxOptions {
  /// Makes the input's height and width dynamic. The export throws if a layer needs them fixed.
  bool dynamic = false;

  /// Fixes the batch size at its current value. By default it is dynamic, if the network allows.
  bool fixed_batch = false;
};

/// Writes the network as an ONNX model of opset 13, with its current input shapes and weights. The
/// file is written atomically. If the model exceeds 2 GB, the weights go into a second file, whose
/// name has ".data" appended.
///
/// Throws one UnsupportedLayersError for all the layers that cannot be exported. Returns warnings
/// for the user, such as which layer needs a fixed batch size.
INFER_API std::vector<std::string> ExportOnnx(const Net& net, const std::filesystem::path& file,
                                              const OnnxOptions& options = {});

}  // namespace infer
