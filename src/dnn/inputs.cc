#include "src/dnn/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "src/core/shape.hpp"
#include "src/core/storage.hpp"
#include "src/net/feed.hpp"

namespace infer::dnn_detail {
namespace {

/// Unlike `Blob::mutable_cpu_span`, this does not pin the blob.
std::span<float> ValuesIn(Blob& blob) {
  return {static_cast<float*>(internal::StorageOf(blob).mutable_cpu_data()),
          static_cast<std::size_t>(blob.count())};
}

bool VariesByChannel(const std::vector<double>& mean, const std::vector<double>& scale) {
  return scale.size() > 1 || std::ranges::any_of(mean, [](double value) { return value != 0; });
}

void SubtractAndScale(Blob& blob, const std::vector<double>& mean,
                      const std::vector<double>& scale) {
  const bool varies = VariesByChannel(mean, scale);
  const double common = scale.size() == 1 ? scale[0] : 1;
  if (!varies && common == 1) return;
  const std::span values = ValuesIn(blob);
  const std::size_t channels = varies ? blob.shape(1) : 1;
  const std::size_t plane = varies ? blob.count(2) : values.size();
  for (std::size_t i = 0; i * plane < values.size(); ++i) {
    const std::size_t channel = i % channels;
    const auto middle = static_cast<float>(channel < mean.size() ? mean[channel] : 0);
    const auto factor = static_cast<float>(channel < scale.size() ? scale[channel] : common);
    for (float& value : values.subspan(i * plane, plane)) value = (value - middle) * factor;
  }
}

}  // namespace

void Inputs::Set(const std::string& name, const ArrayView& blob, const std::vector<double>& mean,
                 const std::vector<double>& scale, const std::shared_ptr<Subnet>& last_run) {
  if (blob.shape.size() < 2 && VariesByChannel(mean, scale)) {
    throw Error(fmt::format(R"(the input "{}" has shape {}, and so no channels for a mean)", name,
                            internal::Dimensions(blob.shape)));
  }
  std::shared_ptr<Blob> kept;
  if (last_run && last_run->inputs.contains(name)) {
    kept = {last_run, last_run->net.blob_by_name(name)};
    internal::Feed(last_run->net, *kept, blob.shape, blob.values);
  } else {
    kept = std::make_shared<Blob>(blob.shape);
    std::copy_n(blob.values, kept->count(), ValuesIn(*kept).begin());
  }
  SubtractAndScale(*kept, mean, scale);
  blobs_[name] = std::move(kept);
}

std::map<std::string, Shape> Inputs::shapes() const {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, blob] : blobs_) shapes[name] = blob->shape();
  return shapes;
}

void Inputs::MoveInto(const std::shared_ptr<Subnet>& subnet) {
  for (const std::string& name : subnet->inputs) {
    std::shared_ptr<Blob>& kept = blobs_.at(name);
    Blob* input = subnet->net.blob_by_name(name);
    if (kept.get() == input) continue;
    const auto* values = static_cast<const float*>(internal::StorageOf(*kept).cpu_data());
    internal::Feed(subnet->net, *input, kept->shape(), values);
    kept = {subnet, input};
  }
}

}  // namespace infer::dnn_detail
