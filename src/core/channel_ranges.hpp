#pragma once

#include <vector>

namespace infer::internal {

/// What calibration has seen of a blob: three finite numbers for each channel.
struct ChannelRanges {
  std::vector<float> low;
  std::vector<float> high;
  std::vector<float> mean;
};

}  // namespace infer::internal
