#pragma once

// For testing a layer, or timing a network, without trained weights or real inputs.

#include "infer/export.hpp"
#include "infer/net.hpp"

namespace infer {

/// Gives the layers that lack weights the same random ones on every call, sized so that values
/// neither vanish nor overflow on their way through a deep net. Vectors are positive, as they may
/// be variances.
INFER_API void SeedMissingWeights(Net& net);

/// Fills the inputs with the same random values from `low` to `high` on every call. A data layer's
/// labels are left alone.
INFER_API void SeedInputs(Net& net, float low, float high);

/// Checks the fast forms of a Net's layers against their own Forward_cpu. It runs two clones on the
/// inputs that `net` holds, one with its options and one with `NetOptions::reference`. If a blob
/// differs by more than `tolerance` times its largest magnitude, it throws an Error that names the
/// first such blob, its layer, and both values.
INFER_API void CheckAgainstReference(const Net& net, float tolerance = 1e-4F);

}  // namespace infer
