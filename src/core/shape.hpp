#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace infer::internal {

/// Throws if no blob can have so many.
void CheckAxes(std::size_t axes);

/// The number of values in a blob of this shape. Throws if no blob can have it.
int CheckedCount(std::span<const int> shape);

/// Narrows the length of an axis that was computed in 64 bits. Throws if no blob can have it.
int CheckedLength(std::int64_t length);

/// "1x3x224x224", or "scalar" where there are no axes.
std::string Dimensions(std::span<const int> shape);

}  // namespace infer::internal
