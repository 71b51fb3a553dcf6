#pragma once

#include <functional>
#include <span>
#include <string>

#include "tests/support/nets.hpp"

namespace infer::test {

/// What a test's lowered layer does.
struct LayerRecipe {
  std::vector<Shape> weights{};
  Shape top{};  // If empty, that of the first bottom.
  std::function<Tensor(Ops& ops, BottomTensors x, std::span<Blob* const> weights)> lower{};
};

/// Registers a layer of any number of bottoms and one top, whose plain forward throws.
void RegisterRecipe(const std::string& type, const LayerRecipe& recipe);

/// Registers y = x where x > 0.5, else 0, as "Plain", "Pointwise" and "Lowered".
void RegisterThresholdedRelus();

}  // namespace infer::test
