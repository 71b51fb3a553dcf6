#include "infer/testing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <span>

#include "src/core/difference.hpp"
#include "src/core/errors.hpp"
#include "src/core/shape.hpp"
#include "src/net/engine.hpp"
#include "src/net/testing.hpp"

namespace infer {
namespace {

/// Not a standard distribution, since those differ from one library to the next.
void FillUniform(std::span<float> values, float low, float high, std::minstd_rand& random) {
  const float step = (high - low) / static_cast<float>(std::minstd_rand::max());
  for (float& value : values) value = low + step * static_cast<float>(random());
}

/// How `got` differs from `expected`, or an empty string.
std::string HowItDiffers(const Blob& got, const Blob& expected, float tolerance) {
  if (got.shape() != expected.shape()) {
    return fmt::format("has shape {}, but the plain forward gives {}",
                       internal::Dimensions(got.shape()), internal::Dimensions(expected.shape()));
  }
  const std::span a = got.cpu_span();
  const std::span b = expected.cpu_span();
  const internal::Difference most(b, a);
  if (most.relative <= tolerance) return "";
  return fmt::format("has {} at index {}, but the plain forward gives {}", a[most.index],
                     most.index, b[most.index]);
}

}  // namespace

void SeedMissingWeights(Net& net) {
  std::minstd_rand random;
  internal::EngineOf(net).weights.FillMissing([&](const Shape& shape, std::span<float> values) {
    if (shape.size() < 2 || values.empty()) return FillUniform(values, 0.5F, 1, random);
    const float limit =
        std::sqrt(3.0F * static_cast<float>(shape[0]) / static_cast<float>(values.size()));
    FillUniform(values, -limit, limit, random);
  });
}

void SeedInputs(Net& net, float low, float high) {
  std::minstd_rand random;
  for (const internal::Node& node : internal::EngineOf(net).wiring.nodes) {
    if (!node.is_input()) continue;
    const Tops tops = node.top_blobs();
    for (Blob* top : node.role() == Role::kData ? tops.first(1) : tops)
      FillUniform(top->mutable_cpu_span(), low, high, random);
  }
}

Net internal::CloneForCheck(const Net& net, bool reference) {
  NetOptions options = EngineOf(net).runtime.options();
  options.reference = reference;
  options.device = reference ? Device::Cpu() : net.device();
  if (reference) {
    options.precision = Precision::kFp32;
    options.calibration.clear();
  }
  Net clone = CloneNet(net, options);
  for (std::size_t i = 0; i < net.input_blobs().size(); ++i) {
    std::ranges::copy(net.input_blobs()[i]->cpu_span(), clone.input_blobs()[i]->mutable_cpu_data());
  }
  return clone;
}

void internal::RequireSameBlobs(const Net& fast, const Net& reference, float tolerance) {
  // Only the last layer that writes a blob leaves its result there.
  const auto& nodes = EngineOf(fast).wiring.nodes;
  std::map<const BlobMemory*, std::vector<std::string>> writers;
  std::map<const BlobMemory*, const Node*> last;
  for (const Node& node : nodes) {
    if (node.is_alias()) continue;
    for (const NamedBlob* top : node.tops()) {
      writers[top->memory].push_back(node.spec().name);
      last[top->memory] = &node;
    }
  }
  for (const Node& node : nodes) {
    for (std::size_t i = 0; i < node.tops().size(); ++i) {
      const NamedBlob& top = *node.tops()[i];
      if (!node.is_alias() && last[top.memory] != &node) continue;
      const std::string how = HowItDiffers(top.blob, *reference.tops(node.index())[i], tolerance);
      if (how.empty()) continue;
      const std::vector<std::string>& names = writers[top.memory];
      throw LocatedError(
          node.spec().location,
          fmt::format(R"(its top "{}" {}{})", top.name, how,
                      names.size() > 1 ? ". The blob is written by " + QuotedList(names) : ""));
    }
  }
}

void CheckAgainstReference(const Net& net, float tolerance) {
  Net fast = internal::CloneForCheck(net, false);
  Net reference = internal::CloneForCheck(net, true);
  fast.Forward();
  reference.Forward();
  internal::RequireSameBlobs(fast, reference, tolerance);
}

}  // namespace infer
