#include "tools/infer/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "src/core/access.hpp"
#include "src/net/engine.hpp"

namespace infer::tool {
namespace {

/// Not a standard distribution, since those differ from one library to the next.
void FillUniform(std::span<float> values, float low, float high, std::minstd_rand& random) {
  const float step = (high - low) / static_cast<float>(std::minstd_rand::max());
  for (float& value : values) value = low + step * static_cast<float>(random());
}

}  // namespace

void SeedMissingWeights(const Net& net) {
  std::minstd_rand random;
  internal::Access::engine(net).weights().FillMissing(
      [&](const Shape& shape, std::span<float> values) {
        // Vectors may be variances, so they have to be positive.
        if (shape.size() < 2 || values.empty()) return FillUniform(values, 0.5F, 1, random);
        const float limit =
            std::sqrt(3.0F * static_cast<float>(shape[0]) / static_cast<float>(values.size()));
        FillUniform(values, -limit, limit, random);
      });
}

void SeedInputs(const Net& net) {
  std::minstd_rand random;
  for (const internal::Node& node : internal::Access::engine(net).wiring().nodes) {
    if (!node.is_input()) continue;
    // A data layer's labels stay 0, which is always a class.
    const std::size_t inputs = node.role() == layers::Role::kInput ? node.tops().size() : 1;
    for (std::size_t i = 0; i < inputs; ++i)
      FillUniform(node.tops()[i]->blob.mutable_cpu_span(), -1, 1, random);
  }
  // Faster R-CNN clips its proposals to this, and would be left with none.
  if (std::ranges::count(net.input_names(), "im_info") > 0 &&
      net.input_blobs()[0]->num_axes() == 4) {
    const Blob& picture = *net.input_blobs()[0];
    const int size_and_scale[] = {picture.height(), picture.width(), 1};
    const std::span info = net.blob_by_name("im_info")->mutable_cpu_span();
    for (std::size_t i = 0; i < info.size(); ++i)
      info[i] = static_cast<float>(size_and_scale[i % 3]);
  }
}

}  // namespace infer::tool
