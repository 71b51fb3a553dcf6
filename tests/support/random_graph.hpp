#pragma once

#include <string>

#include "tests/support/harness.hpp"

namespace infer::test {

/// A prototxt with one input, of any batch size, height and width. A layer that changes the size
/// of the map is followed by an Interp back to the input's, so that any two blobs can meet again.
std::string RandomGraph(Dice& dice);

}  // namespace infer::test
