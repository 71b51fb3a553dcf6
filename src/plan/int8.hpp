#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "src/core/channel_ranges.hpp"
#include "src/plan/graph.hpp"

namespace infer::plan {

/// How a value is stored in 8 bits: the byte q of channel c stands for (q - zero[c]) * step[c].
///
/// A convolution folds its input's steps into its weights, so a step for each channel costs nothing
/// when it runs. The inputs of a Concat therefore need not agree on one.
struct Encoding {
  std::vector<float> step;
  std::vector<std::uint8_t> zero;
  std::vector<float> mean;  // Of the values, for taking the bias out of rounded weights.

  /// Covers the ranges and zero, with room to spare, but nothing outside [floor, ceiling].
  static Encoding For(const internal::ChannelRanges& ranges,
                      float floor = std::numeric_limits<float>::lowest(),
                      float ceiling = std::numeric_limits<float>::max());

  int channels() const { return static_cast<int>(step.size()); }
};

/// What a graph needs to run in 8 bits.
struct Int8Setting {
  /// By value. Null where there are none.
  std::vector<std::shared_ptr<const internal::ChannelRanges>> ranges;

  /// The values that are needed whether or not someone looks at inner blobs.
  std::vector<ValueId> results;

  /// Whether a Convolution that could run in 8 bits is to.
  std::function<bool(const Op& op, const Extent& in, const Extent& out)> wants;
};

/// Turns Convolutions of an optimised graph into Int8Convolutions, and keeps the values between
/// them in 8 bits. Returns the encoding of each value that it has turned into kUint8x4.
std::vector<std::shared_ptr<const Encoding>> UseInt8(Graph& graph, const Int8Setting& setting);

/// Optimize and UseInt8, but such that only the setting's results decide what is fused and what is
/// rounded. Any other value that an Output reads is decoded from its 8 bits or, if it was fused
/// away, computed once more in floats from the nearest values that were not.
void OptimizeForInt8(Graph& graph, const Int8Setting& setting);

}  // namespace infer::plan
