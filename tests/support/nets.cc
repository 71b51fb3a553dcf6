#include "tests/support/nets.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>
#include <sstream>
#include <utility>

#include "src/net/engine.hpp"
#include "src/net/load.hpp"

namespace infer::test {
namespace {

std::size_t l2_bytes = 0;

std::string Fields(std::string_view field, std::string_view names) {
  std::istringstream words{std::string(names)};
  std::string text;
  for (std::string word; words >> word;) text += fmt::format("{}: '{}' ", field, word);
  return text;
}

void FillUniform(std::span<float> values, float low, float high, std::mt19937& random) {
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(low, high)(random); });
}

MATCHER_P3(IsNear, expected, tolerance, each, "is near " + ::testing::PrintToString(expected)) {
  if (arg.size() != expected.size()) return false;
  float largest = 0;
  for (const float value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  for (std::size_t i = 0; i < arg.size(); ++i) {
    if (arg[i] == expected[i] || (std::isnan(arg[i]) && std::isnan(expected[i]))) continue;
    constexpr float kFlushedToZero = 1e-30F;
    const float magnitude = each ? std::max(std::abs(expected[i]), kFlushedToZero) : largest;
    if (std::isfinite(magnitude) && std::abs(arg[i] - expected[i]) <= tolerance * magnitude)
      continue;
    *result_listener << "whose value " << i << " is " << arg[i] << ", not " << expected[i];
    return false;
  }
  return true;
}

}  // namespace

std::string Input(std::string_view name, const Shape& shape) {
  return Op("Input", "", name,
            fmt::format("input_param {{ shape {{ dim: [{}] }} }}", fmt::join(shape, ", ")));
}

std::string Op(std::string_view type, std::string_view bottoms, std::string_view tops,
               std::string_view fields) {
  const std::string name = bottoms == tops ? fmt::format("{}/{}", tops, type)
                                           : std::string(tops.substr(0, tops.find(' ')));
  return fmt::format("layer {{ name: '{}' type: '{}' {}{}{} }}\n", name, type,
                     Fields("bottom", bottoms), Fields("top", tops), fields);
}

std::string Conv(std::string_view bottom, std::string_view top, int outputs, int kernel, int pad,
                 std::string_view more) {
  return Op("Convolution", bottom, top,
            fmt::format("convolution_param {{ num_output: {} kernel_size: {} pad: {} {} }}",
                        outputs, kernel, pad, more));
}

std::string HostLayer(std::string_view bottom, std::string_view top) {
  return Op("ReLU6", bottom, top, "relu6_param { negative_slope: 0.5 }");
}

ScopedL2::ScopedL2(std::size_t bytes) : before_(std::exchange(l2_bytes, bytes)) {}

ScopedL2::~ScopedL2() { l2_bytes = before_; }

Net NewNet(std::string_view prototxt, const NetOptions& options) {
  cpu::Hardware hardware = cpu::Hardware::Detect();
  if (l2_bytes > 0) hardware.l2_bytes = l2_bytes;
  return internal::NewNet(format::ParseModel(prototxt, "<prototxt>", options.level, options.stages),
                          options, nullptr, internal::FindFactories, hardware);
}

Net SeededNet(std::string_view prototxt, const NetOptions& options) {
  Net net = NewNet(prototxt, options);
  SeedMissingWeights(net);
  SeedInputs(net, 2);
  return net;
}

void SeedInputs(const Net& net, unsigned seed) {
  std::mt19937 random(seed);
  for (Blob* input : net.input_blobs()) FillUniform(input->mutable_cpu_span(), -2, 2, random);
}

std::vector<std::string> Methods(const Net& net) {
  std::vector<std::string> methods;
  PlanSummary summary;
  internal::EngineOf(net).runner.Summarize(summary);
  for (const PlanSummary::Step& step : summary.steps) {
    if (step.method != "input" && step.method != "output") methods.push_back(step.method);
  }
  return methods;
}

Floats Values(const Blob& blob) { return {blob.cpu_data(), blob.cpu_data() + blob.count()}; }

Floats Values(const Net& net, std::string_view blob) { return Values(*net.blob_by_name(blob)); }

void Set(Blob& blob, const Floats& values) {
  ASSERT_EQ(blob.count(), std::ssize(values));
  std::ranges::copy(values, blob.mutable_cpu_data());
}

Floats Scores(int count, int step) {
  Floats values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i * step % 23 - 11) / 8;
  return values;
}

Floats Ramp(int count, float first) {
  Floats values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

::testing::Matcher<Floats> Near(const Floats& expected, float tolerance) {
  return IsNear(expected, tolerance, false);
}

::testing::Matcher<Floats> EachNear(const Floats& expected, float tolerance) {
  return IsNear(expected, tolerance, true);
}

std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

std::string ErrorOfLoading(std::string_view prototxt) {
  return ErrorOf([&] { Net::FromMemory(prototxt); });
}

ScopedEnv::ScopedEnv(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  setenv(name_.c_str(), value.c_str(), 1);
}

ScopedEnv::~ScopedEnv() {
  if (before_) {
    setenv(name_.c_str(), before_->c_str(), 1);
  } else {
    unsetenv(name_.c_str());
  }
}

}  // namespace infer::test
