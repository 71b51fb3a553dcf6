#pragma once

// A weight's filler, such as `weight_filler { type: "xavier" }`, gives it its first values.

#include <cstdint>
#include <span>
#include <string>

#include "infer/blob.hpp"
#include "infer/params.hpp"

namespace infer::internal {

struct Filler {
  Params params;
  float fallback;  // Where `params` are random, or say nothing.
};

/// Empty if the prototxt gives no filler.
std::string FillerType(const Params& filler);

bool IsRandom(const Params& filler);

/// Takes all of its fields, and throws if it cannot fill that shape.
void CheckFiller(const Params& filler, const Shape& shape);

/// Gives the values that need no seed: a constant, the fallback, or for `bilinear` a tent in every
/// kernel, with which a Deconvolution interpolates linearly.
void FillFixed(const Filler& filler, const Shape& shape, std::span<float> values);

/// Whether FillFixed would leave new memory as it is.
bool GivesZeros(const Filler& filler);

/// Draws from the distribution that Caffe draws from, though not the same numbers.
void FillRandom(const Params& filler, const Shape& shape, std::uint32_t seed,
                std::span<float> values);

}  // namespace infer::internal
