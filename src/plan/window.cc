#include "src/plan/window.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "infer/error.hpp"
#include "src/core/shape.hpp"

namespace infer::plan {

int Slide::PoolingPositions(int length, bool round_up) const {
  const std::int64_t room = length + std::int64_t{2} * pad - kernel;
  const double steps = static_cast<double>(room) / stride;
  const auto windows =
      static_cast<std::int64_t>(round_up ? std::ceil(steps) : std::floor(steps)) + 1;
  if (windows < 1 || length == 0) {
    throw Error(fmt::format("the kernel of {} does not fit an input of {} with pad {}", kernel,
                            length, pad));
  }
  return internal::CheckedLength(windows);
}

int Window::Overhang(const Slide& axis, bool round_up, int extra) const {
  std::int64_t most =
      axis.pad + std::int64_t{extra} * axis.stride + (round_up ? axis.stride - 1 : 0);
  if (y.pad > 0 || x.pad > 0) most = std::min<std::int64_t>(most, axis.kernel - 1);
  return static_cast<int>(std::min<std::int64_t>(most, std::numeric_limits<int>::max()));
}

}  // namespace infer::plan
