#pragma once

// What infer refuses, however much memory there is. docs/reliability.md shows users this list.

#include <cstddef>
#include <cstdint>
#include <limits>

namespace infer::limits {

inline constexpr std::size_t kAxes = 32;
inline constexpr std::int64_t kBlobValues = std::numeric_limits<int>::max();

/// The largest blob, with a header.
inline constexpr std::size_t kBinaryFileBytes = (std::size_t{8} << 30) + (1 << 16);

/// A ResNet of a thousand convolutions takes 1 MB, in 60,000 fields and 4,000 layers.
inline constexpr std::size_t kPrototxtBytes = 64 << 20;
inline constexpr std::size_t kFields = 1 << 20;
inline constexpr std::size_t kLayers = 1 << 16;

/// Caffe's own messages nest five deep.
inline constexpr int kNesting = 32;

/// Of a field, a layer, a type or a blob. Names are copied for each use, so a long one multiplies.
inline constexpr std::size_t kNameBytes = 512;

inline constexpr std::size_t kWeightsInLayer = 1024;

/// Of sizes, ratios or scales of boxes, which are combined each with each.
inline constexpr std::size_t kBoxVariants = 128;

/// A layer makes a few, and a recurrent one a few for each step.
inline constexpr std::size_t kPlanOps = 1 << 20;

/// Lists of pictures are read as labels are. ImageNet-21k's has 14 million lines.
inline constexpr std::size_t kListBytes = std::size_t{1} << 30;
inline constexpr std::size_t kListLines = 1 << 25;

}  // namespace infer::limits
