#include "src/vision/shared/reach.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace infer::vision {
namespace {

/// Their values at a pixel depend only on that pixel of their bottoms.
constexpr auto kPixelwise = std::to_array<std::string_view>(
    {"AbsVal",     "AutoCrop", "Axpy",  "BN",       "BNLL",  "Bias",  "Clip",           "Crop",
     "CropCenter", "Dropout",  "ELU",   "Eltwise",  "Exp",   "GRN",   "Insanity",       "Log",
     "Mish",       "PReLU",    "Power", "ReLU",     "ReLU6", "Scale", "ShuffleChannel", "Sigmoid",
     "Split",      "Swish",    "TanH",  "Threshold"});

/// Keeps sums of lengths far from overflowing, whatever the prototxt says.
int Limited(std::int64_t length) {
  return static_cast<int>(std::clamp<std::int64_t>(length, 0, 1 << 20));
}

/// An AxisReach, with the distance in the input between two of the blob's values.
struct Axis {
  AxisReach reach{};
  int pixels = 1;
  int values = 1;  // So many values for so many `pixels`.

  void Resample(int down, int up) {
    pixels = Limited(std::int64_t{pixels} * down);
    values = Limited(std::int64_t{values} * up);
    const int common = std::gcd(pixels, values);
    pixels /= common;
    values /= common;
    Require(pixels);
  }

  void Require(int period) { reach.period = Limited(std::lcm<std::int64_t>(reach.period, period)); }

  /// A window that moves by `stride`, over `pad` zeros.
  void Slide(int stride, int pad) {
    reach.edge = Limited((std::int64_t{reach.edge} + pad + stride - 1) / stride);
    Resample(stride, 1);
  }

  /// Each value is spread over `extent`, `stride` apart, and `pad` is cut off.
  void Spread(std::int64_t extent, int stride, int pad) {
    reach.edge = Limited((std::int64_t{reach.edge} - 1) * stride + extent - pad);
    Resample(1, stride);
  }
};

struct State {
  std::array<Axis, 2> axes{};
  std::string global_layer{};
};

/// Caffe's `name_h` and `name_w`, or else `name`, given once or for each axis.
int ForAxis(const Params& params, const std::string& name, std::size_t axis, int fallback) {
  const std::vector<int> both = params.list<int>(name);
  const int shared = both.empty() ? fallback : both[std::min(axis, both.size() - 1)];
  return std::max(params.get(name + (axis == 0 ? "_h" : "_w"), shared), fallback);
}

bool FollowConvolution(const Layer& layer, const Params& params, State& state) {
  if (layer.blobs().empty() || layer.blobs()[0]->num_axes() != 4) return false;
  for (std::size_t i = 0; i < 2; ++i) {
    const int stride = ForAxis(params, "stride", i, 1);
    const int pad = ForAxis(params, "pad", i, 0);
    if (layer.type() == "Deconvolution") {
      const std::int64_t kernel = layer.blobs()[0]->shape(static_cast<int>(2 + i));
      state.axes[i].Spread((kernel - 1) * ForAxis(params, "dilation", i, 1) + 1, stride, pad);
    } else {
      state.axes[i].Slide(stride, pad);
    }
  }
  return true;
}

bool FollowPooling(const Params& params, State& state) {
  if (params.get("global_pooling", false)) return false;
  for (std::size_t i = 0; i < 2; ++i) {
    const int stride = ForAxis(params, "stride", i, 1);
    // Rounding up lets the last window hang over the edge.
    state.axes[i].Slide(stride, ForAxis(params, "pad", i, 0) + stride - 1);
  }
  return true;
}

bool FollowUpsample(const Blob& bottom, const Blob& top, State& state) {
  for (int i = 0; i < 2; ++i) {
    const int factor = std::max((top.shape(2 + i) - 1) / std::max(bottom.shape(2 + i), 1) + 1, 1);
    state.axes[i].Spread(factor, factor, 0);
  }
  return true;
}

bool IsPixelwise(const std::string& type, const Params& layer) {
  const auto along_channels = [&](const char* block) {
    return layer.block(block).get("axis", 1) == 1;
  };
  if (type == "BatchNorm") return layer.block("batch_norm_param").get("use_global_stats", true);
  if (type == "Concat") return along_channels("concat_param");
  if (type == "Slice") return along_channels("slice_param");
  if (type == "Softmax") return along_channels("softmax_param");
  if (type == "LRN")
    return layer.block("lrn_param")
               .choice("norm_region", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"}, 0) == 0;
  return std::ranges::count(kPixelwise, type) > 0;
}

/// Makes the state of a layer's bottoms that of its tops. Returns false if it cannot be told.
bool Follow(const Net& net, std::size_t index, State& state) {
  const Layer& layer = *net.layers()[index];
  const std::string& type = layer.type();
  const Params params = net.layer_params(index);
  if (type == "Convolution" || type == "Deconvolution" || type == "ConvolutionDepthwise" ||
      type == "DepthwiseConvolution")
    return FollowConvolution(layer, params.block("convolution_param"), state);
  if (type == "Pooling") return FollowPooling(params.block("pooling_param"), state);
  if (type == "Upsample")
    return FollowUpsample(*net.blob_by_name(layer.bottom_names()[0]), *net.tops(index)[0], state);
  return layer.bottom_names().empty() || IsPixelwise(type, params);
}

/// The worst of each. The first bottom that is a map gives the distance between values.
State Joined(const std::vector<std::string>& bottoms, const Net& net,
             std::map<std::string, State>& states) {
  State joined;
  bool has_map = false;
  for (const std::string& name : bottoms) {
    const State& state = states[name];
    if (joined.global_layer.empty()) joined.global_layer = state.global_layer;
    const Blob& blob = *net.blob_by_name(name);
    if (blob.num_axes() != 4 || (blob.count(2) == 1 && !state.global_layer.empty())) continue;
    if (!std::exchange(has_map, true)) joined.axes = state.axes;
    for (std::size_t i = 0; i < 2; ++i) {
      joined.axes[i].reach.edge = std::max(joined.axes[i].reach.edge, state.axes[i].reach.edge);
      joined.axes[i].Require(state.axes[i].reach.period);
    }
  }
  return joined;
}

}  // namespace

Reach ReachOf(const Net& net, const std::string& blob) {
  std::map<std::string, State> states;
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    const Layer& layer = *net.layers()[i];
    State state = Joined(layer.bottom_names(), net, states);
    if (!Follow(net, i, state) && state.global_layer.empty())
      state.global_layer = fmt::format("\"{}\" ({})", layer.name(), layer.type());
    for (const std::string& top : layer.top_names()) states[top] = state;
  }
  const State& state = states[blob];
  return {{state.axes[0].reach, state.axes[1].reach}, state.global_layer};
}

}  // namespace infer::vision
