#pragma once

#include <array>
#include <string>

#include "infer/net.hpp"

namespace infer::vision {

/// How a blob depends on where the input is cut, along its height or its width.
struct AxisReach {
  /// How many values at each edge differ from those that a longer input would give there, as the
  /// layers pad with zeros.
  int edge = 0;

  /// Moving the input by a multiple of so many pixels moves the blob, and changes nothing else.
  int period = 1;
};

struct Reach {
  std::array<AxisReach, 2> axes{};

  /// A layer on the way that looks at the whole picture, or that is not known not to, as
  /// `"pool" (Pooling)`. If there is one, `axes` cover only the others.
  std::string global_layer{};
};

/// Follows the layers' kernels, strides and padding from the input to `blob`.
Reach ReachOf(const Net& net, const std::string& blob);

}  // namespace infer::vision
