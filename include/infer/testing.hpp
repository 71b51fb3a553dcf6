#pragma once

// For testing a layer, or timing a network, without trained weights or real inputs.

#include "infer/export.hpp"
#include "infer/net.hpp"

namespace infer {

/// Fills missing weights with pseudo-random values, which are the same on every call. They are
/// scaled so that activations neither vanish nor overflow in a deep network. Weights with one axis
/// are positive, because they may be variances.
INFER_API void SeedMissingWeights(Net& net);

/// Fills the inputs with pseudo-random values from `low` to `high`, which are the same on every
/// call. The labels of a data layer are not changed.
INFER_API void SeedInputs(Net& net, float low, float high);

/// Checks a Net's optimised execution against its layers' own Forward_cpu. It runs two clones on
/// the current inputs of `net`: one with the Net's options, and one with `NetOptions::reference`.
/// If a blob differs by more than `tolerance` times its largest magnitude, it throws an Error that
/// names the first such blob, its layer, and both values.
INFER_API void CheckAgainstReference(const Net& net, float tolerance = 1e-4F);

}  // namespace infer
