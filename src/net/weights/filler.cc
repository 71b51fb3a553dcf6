#include "src/net/weights/filler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "src/format/prototxt.hpp"

namespace infer::internal {
namespace {

enum class VarianceNorm { kFanIn, kFanOut, kAverage };

/// The number of connections by which `xavier` and `msra` divide their variance.
float Fan(const Params& filler, const Shape& shape, std::size_t count) {
  const auto without_axis = [&](std::size_t axis) {
    return static_cast<float>(count) / (axis < shape.size() ? shape[axis] : 1);
  };
  switch (filler.choice("variance_norm", {"FAN_IN", "FAN_OUT", "AVERAGE"}, VarianceNorm::kFanIn)) {
    case VarianceNorm::kFanIn:
      return without_axis(0);
    case VarianceNorm::kFanOut:
      return without_axis(1);
    case VarianceNorm::kAverage:
      break;
  }
  return (without_axis(0) + without_axis(1)) / 2;
}

float ConstantOf(const Filler& filler) {
  return FillerType(filler.params) == "constant" ? filler.params.get("value", 0.0F)
                                                 : filler.fallback;
}

}  // namespace

std::string FillerType(const Params& filler) {
  const bool given = filler.has("type") || filler.has("value");
  return given ? filler.get<std::string>("type", "constant") : "";
}

bool IsRandom(const Params& filler) {
  const std::string type = FillerType(filler);
  return !type.empty() && type != "constant" && type != "bilinear";
}

void CheckFiller(const Params& filler, const Shape& shape) {
  if (FillerType(filler) == "bilinear" && (shape.size() != 4 || shape[2] != shape[3]))
    filler.Fail("type", "the bilinear filler needs a square kernel with two spatial axes");
  filler.find<float>("value");
  filler.Ignore({"min", "max", "mean", "std", "sparse", "variance_norm"});
  if (!IsRandom(filler)) return;
  // Random numbers only start training, so whatever a fork has added to shape them is harmless.
  for (const ParamsField& field : BlockOf(filler).fields) {
    if (!field.taken) filler.Ignore({field.name});
  }
}

void FillFixed(const Filler& filler, const Shape& shape, std::span<float> values) {
  if (FillerType(filler.params) != "bilinear") {
    std::ranges::fill(values, ConstantOf(filler));
    return;
  }
  const int side = shape[3];
  const int factor = (side + 1) / 2;
  const auto tent = [&](int i) { return 1 - std::abs(i - (side - 1) / 2.0) / factor; };
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = static_cast<float>(tent(i % side) * tent(i / side % side));
}

bool GivesZeros(const Filler& filler) {
  return FillerType(filler.params) != "bilinear" && ConstantOf(filler) == 0;
}

void FillRandom(const Params& filler, const Shape& shape, std::uint32_t seed,
                std::span<float> values) {
  if (values.empty()) return;
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> unit;
  const auto uniform = [&](float low, float high) {
    std::ranges::generate(values, [&] { return low + (high - low) * unit(random); });
  };
  const auto normal = [&](float mean, float deviation) {
    std::normal_distribution<float> standard;
    std::ranges::generate(values, [&] { return mean + deviation * standard(random); });
  };

  const std::string type = FillerType(filler);
  const int outputs = shape.empty() ? 1 : shape[0];
  if (type == "uniform") {
    uniform(filler.get("min", 0.0F), filler.get("max", 1.0F));
  } else if (type == "gaussian") {
    normal(filler.get("mean", 0.0F), filler.get("std", 1.0F));
    if (const int sparse = filler.get("sparse", -1); sparse >= 0) {
      for (float& value : values) value = unit(random) * outputs < sparse ? value : 0;
    }
  } else if (type == "xavier") {
    const float bound = std::sqrt(3 / Fan(filler, shape, values.size()));
    uniform(-bound, bound);
  } else if (type == "msra") {
    normal(0, std::sqrt(2 / Fan(filler, shape, values.size())));
  } else if (type == "positive_unitball") {
    uniform(0, 1);
    const std::size_t inputs = values.size() / outputs;
    for (std::size_t first = 0; first < values.size(); first += inputs) {
      const std::span<float> row = values.subspan(first, inputs);
      const float sum = std::reduce(row.begin(), row.end());
      for (float& value : row) value /= sum;
    }
  } else {
    filler.Fail("type", fmt::format(R"(unknown type of filler "{}")", type));
  }
}

}  // namespace infer::internal
