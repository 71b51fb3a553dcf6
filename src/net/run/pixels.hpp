#pragma once

#include "infer/net.hpp"
#include "src/plan/backend.hpp"

namespace infer::internal {

/// `pixels` with its defaults filled in. Throws if it does not fit the shape of `input`.
plan::PixelBatch CheckPixels(const Pixels& pixels, const Blob& input);

}  // namespace infer::internal
