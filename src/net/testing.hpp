#pragma once

// The two halves of CheckAgainstReference. Python runs the Forwards between them itself, since its
// layers belong to it.

#include "infer/net.hpp"

namespace infer::internal {

/// A clone with the values of the inputs. A `reference` one runs the plain layers on the CPU.
Net CloneForCheck(const Net& net, bool reference);

/// Both have run.
void RequireSameBlobs(const Net& fast, const Net& reference, float tolerance);

}  // namespace infer::internal
