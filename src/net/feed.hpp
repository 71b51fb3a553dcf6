#pragma once

#include "infer/net.hpp"

namespace infer::internal {

/// Gives an input of `net` a shape, and copies as many `values` into it on the Net's threads. They
/// may overlap the input's own. Unlike `Blob::mutable_cpu_data`, this does not pin the blob.
void Feed(Net& net, Blob& input, const Shape& shape, const float* values);

}  // namespace infer::internal
