#pragma once

#include <filesystem>
#include <vector>

#include "infer/blob.hpp"

namespace infer::vision {

struct MeanPicture {
  int height = 0;
  int width = 0;
  std::vector<std::vector<float>> planes{};  // 1 or 3.
};

/// Reads a .npy or binaryproto file, whose channels come first or last, for a network's `input`.
MeanPicture ReadMeanPicture(const std::filesystem::path& file, const Blob& input);

}  // namespace infer::vision
