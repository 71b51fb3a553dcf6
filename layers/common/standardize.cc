#include "layers/common/standardize.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "layers/common/axis_split.hpp"

namespace infer::layers {

void Standardize::Reshape(Bottoms bottom, Tops top) {
  if (ChannelsOf(*bottom[0]) != weight(0).count()) {
    throw Error(fmt::format("the input has {} channels, but there are weights for {}",
                            ChannelsOf(*bottom[0]), weight(0).count()));
  }
  top[0]->ReshapeLike(*bottom[0]);
}

void Standardize::Forward_cpu(Bottoms bottom, Tops top) {
  if (bottom[0]->count() == 0) return;
  const float* x = bottom[0]->cpu_data();
  float* y = top[0]->mutable_cpu_data();
  const auto blob = AxisSplit::Of(*bottom[0], 1);
  for (int c = 0; c < blob.middle; ++c) {
    const auto for_each = [&](const auto& visit) {
      for (int o = 0; o < blob.outer; ++o) {
        for (int i = 0; i < blob.inner; ++i) visit(blob.index(o, c, i));
      }
    };
    Channel channel = Stored(c);
    if (uses_batch()) {
      const double count = static_cast<double>(blob.outer) * blob.inner;
      double mean = 0;
      double variance = 0;
      for_each([&](int i) { mean += x[i] / count; });
      for_each([&](int i) { variance += (x[i] - mean) * (x[i] - mean) / count; });
      channel.mean = static_cast<float>(mean);
      channel.variance = static_cast<float>(variance);
    }
    const float deviation = std::sqrt(channel.variance + channel.eps);
    for_each(
        [&](int i) { y[i] = (x[i] - channel.mean) / deviation * channel.scale + channel.bias; });
  }
}

void Standardize::Lower(Ops& ops, BottomTensors bottom, TopTensors top) const {
  plan::Affine affine;
  for (int c = 0; c < weight(0).count(); ++c) {
    const Channel channel = Stored(c);
    affine.scale.push_back(channel.scale / std::sqrt(channel.variance + channel.eps));
    affine.bias.push_back(channel.bias - channel.mean * affine.scale.back());
  }
  top[0] = plan::Builder::Of(ops).PerChannel(bottom[0], {}, std::move(affine));
}

void Standardize::Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const {
  if (!uses_batch()) return Lower(onnx, bottom, top);
  const Shape& shape = bottom[0].shape();
  onnx::Ints others(shape.size());
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, 1);
  const auto mean = [&](onnx::Value values) {
    return onnx::Op("ReduceMean", {values}, {{"axes", others}});
  };
  const onnx::Value x = onnx.Use(bottom[0]);
  const onnx::Value centred = x - mean(x);
  const onnx::Value y = centred / onnx::Op("Sqrt", {mean(centred * centred) + Stored(0).eps});
  plan::Affine affine;
  for (int c = 0; c < weight(0).count(); ++c) {
    affine.scale.push_back(Stored(c).scale);
    affine.bias.push_back(Stored(c).bias);
  }
  top[0] = onnx.PerChannel(onnx.Result(y, shape), {}, std::move(affine));
}

}  // namespace infer::layers
