#pragma once

#include "infer/net.hpp"

namespace infer::tool {

/// The largest difference between the two nets' outputs, as a share of the largest value of the
/// output of `expected` that it is in. Infinite if only one of them has a NaN somewhere.
double LargestDifference(const Net& expected, const Net& found);

}  // namespace infer::tool
