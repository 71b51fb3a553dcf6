#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "infer/infer.hpp"
#include "infer/testing.hpp"

namespace infer::test {

using Floats = std::vector<float>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The plain layers, whatever the mode.
inline const NetOptions kPlain{.device = Device::Cpu(), .reference = true};

/// An Input layer.
std::string Input(std::string_view name, const Shape& shape);

/// A layer that is named for its first top, or "top/Type" if it runs in place. `bottoms` and `tops`
/// are lists of names, with spaces between.
std::string Op(std::string_view type, std::string_view bottoms, std::string_view tops,
               std::string_view fields = "");

/// A Convolution with the same pad on all sides.
std::string Conv(std::string_view bottom, std::string_view top, int outputs, int kernel,
                 int pad = 0, std::string_view more = "");

/// A layer that runs its own forward on the host, and so cuts a plan in two. It halves negative
/// values, and caps positive ones at 6.
std::string HostLayer(std::string_view bottom, std::string_view top);

/// The Nets that NewNet and SeededNet make in its scope are planned for an L2 of this size, so a
/// test reaches the same methods on every machine, and with small nets.
class ScopedL2 {
 public:
  explicit ScopedL2(std::size_t bytes);
  ScopedL2(const ScopedL2&) = delete;
  ScopedL2& operator=(const ScopedL2&) = delete;
  ~ScopedL2();

 private:
  std::size_t before_;
};

Net NewNet(std::string_view prototxt, const NetOptions& options = {});

/// A net with seeded weights and inputs, which are the same for the same text.
Net SeededNet(std::string_view prototxt, const NetOptions& options = {});
void SeedInputs(const Net& net, unsigned seed);

/// The methods of the plan's steps, without the inputs and the outputs.
std::vector<std::string> Methods(const Net& net);

Floats Values(const Blob& blob);
Floats Values(const Net& net, std::string_view blob);
void Set(Blob& blob, const Floats& values);

/// first, first + 1, and so on.
Floats Ramp(int count, float first = 0);

/// Eighths from -11/8 to 11/8, in an order that depends on `step`.
Floats Scores(int count, int step);

/// Matches floats that are no further from `expected` than `tolerance` times its largest magnitude.
::testing::Matcher<Floats> Near(const Floats& expected, float tolerance = 2e-5F);

/// Matches floats that each differ from the expected one by at most `tolerance` times its own
/// magnitude. For probabilities, whose small values Near would not check.
::testing::Matcher<Floats> EachNear(const Floats& expected, float tolerance);

/// The message of the Error that `action` throws.
std::string ErrorOf(const std::function<void()>& action);
std::string ErrorOfLoading(std::string_view prototxt);

/// Sets an environment variable for a scope.
class ScopedEnv {
 public:
  ScopedEnv(std::string name, const std::string& value);
  ScopedEnv(const ScopedEnv&) = delete;
  ScopedEnv& operator=(const ScopedEnv&) = delete;
  ~ScopedEnv();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

}  // namespace infer::test
