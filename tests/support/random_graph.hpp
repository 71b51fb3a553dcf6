#pragma once

#include <string>

#include "tests/support/harness.hpp"

namespace infer::test {

/// A prototxt with one input, of any batch size, height and width. All of its blobs have one size
/// of map, so that any of them can meet again.
std::string RandomGraph(Dice& dice);

}  // namespace infer::test
