#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "src/onnx/graph.hpp"

namespace infer::onnx {

/// Protobuf cannot hold more.
inline constexpr std::size_t kMostFileBytes = (std::size_t{1} << 31) - 1;

/// Writes a model, which appears whole or not at all. If it would have more than `most_bytes`, its
/// large constants go into a second file, whose name has ".data" appended. `layers` has their
/// names.
void WriteModel(Graph graph, const std::string& name, std::span<const std::string> layers,
                const std::filesystem::path& file, std::size_t most_bytes = kMostFileBytes);

}  // namespace infer::onnx
