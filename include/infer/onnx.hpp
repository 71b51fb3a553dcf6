#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/net.hpp"

namespace infer {

struct OnnxOptions {
  /// Leave the height and the width of the pictures open. If a layer fixes them, that is an Error.
  bool dynamic = false;

  /// Keep the present batch size. Otherwise it is left open, if the network allows that.
  bool fixed_batch = false;
};

/// Writes the network, at its inputs' present shapes and with its present weights, as an ONNX model
/// of opset 13. The file appears whole or not at all. Beyond 2 GB, the weights go into a second
/// file, whose name has ".data" appended.
///
/// Layers that have no ONNX form give one UnsupportedLayersError. Returns warnings that are fit to
/// show to a user, such as which layer fixes the batch size.
INFER_API std::vector<std::string> ExportOnnx(const Net& net, const std::filesystem::path& file,
                                              const OnnxOptions& options = {});

}  // namespace infer
