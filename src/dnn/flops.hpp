#pragma once

#include <cstdint>

#include "infer/net.hpp"

namespace infer::dnn_detail {

/// The floating-point operations of one of the Net's layers, as OpenCV counts them. That is 0 for a
/// type that only moves values, and for an unusual one. `params` is the layer's block.
std::int64_t CountFlops(const Net& net, const Layer& layer, const Params& params);

}  // namespace infer::dnn_detail
