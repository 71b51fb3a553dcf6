#include "src/plan/window.hpp"

#include <fmt/format.h>

#include <cmath>

#include "infer/error.hpp"
#include "src/core/shape.hpp"

namespace infer::plan {

int Window::PoolingPositions(const Slide& axis, int length, bool round_up) const {
  const std::int64_t room = length + std::int64_t{2} * axis.pad - axis.kernel;
  const double steps = static_cast<double>(room) / axis.stride;
  auto windows = static_cast<std::int64_t>(round_up ? std::ceil(steps) : std::floor(steps)) + 1;
  // Caffe drops a last window that starts past the input, but only if either axis is padded.
  const bool padded = y.pad > 0 || x.pad > 0;
  if (padded && (windows - 1) * axis.stride >= std::int64_t{length} + axis.pad) --windows;
  if (windows < 1 || length == 0) {
    throw Error(fmt::format("the kernel of {} does not fit an input of {} with pad {}", axis.kernel,
                            length, axis.pad));
  }
  return internal::CheckedLength(windows);
}

}  // namespace infer::plan
