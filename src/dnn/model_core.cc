#include "infer/dnn/detail/model_core.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "src/core/shape.hpp"
#include "src/dnn/detections.hpp"
#include "src/dnn/net_state.hpp"

namespace infer::dnn_detail {
namespace {

/// Faster R-CNN's second input: the height, the width and the scale of the picture.
constexpr const char* kImageInfo = "im_info";
constexpr float kImageInfoScale = 1.6F;  // OpenCV gives this whatever the picture.

bool HasImageInfo(const NetCore& net) { return net.OutputIndex(Graph::kInputs, kImageInfo) >= 0; }

std::span<const float> SpanOf(const ArrayView& array) {
  return {array.values, static_cast<std::size_t>(internal::CheckedCount(array.shape))};
}

/// Rounds towards zero. The limits leave room to subtract two results.
int ToPixel(float coordinate) {
  return std::isnan(coordinate) ? 0 : static_cast<int>(std::clamp(coordinate, -1e9F, 1e9F));
}

Detection DetectionIn(std::span<const float> row, int width, int height) {
  const auto corners = [&](int x_scale, int y_scale) {
    return std::array{ToPixel(row[3] * x_scale), ToPixel(row[4] * y_scale),
                      ToPixel(row[5] * x_scale), ToPixel(row[6] * y_scale)};
  };
  // A box of a pixel or two is taken to be in fractions of the picture.
  const std::array as_pixels = corners(1, 1);
  const bool relative = as_pixels[2] - as_pixels[0] < 2 || as_pixels[3] - as_pixels[1] < 2;
  const auto [left, top, right, bottom] = relative ? corners(width, height) : as_pixels;
  const int x = std::clamp(left, 0, width - 1);
  const int y = std::clamp(top, 0, height - 1);
  return {.class_id = ToPixel(row[1]),
          .score = row[2],
          .x = x,
          .y = y,
          .width = std::clamp(right - left + 1, 1, width - x),
          .height = std::clamp(bottom - top + 1, 1, height - y)};
}

}  // namespace

ModelCore::ModelCore(const NetCore& net) {
  if (const Shape shape = StateOf(net).graph.DeclaredShape(); shape.size() == 4) {
    width = shape[3];
    height = shape[2];
  }
  for (const int id : net.UnreadLayers()) outputs.push_back(net.layer_names()[id]);
}

void ModelCore::Check(const NetCore& net, Needs needs) const {
  const std::string& last_type = net.layer_types().back();
  if (needs == Needs::kDetections && !last_type.ends_with("DetectionOutput")) {
    throw Error(fmt::format(
        R"(Unknown output layer type: "{}"; infer's Detector decodes more kinds)", last_type));
  }
  if (needs == Needs::kOneOutput && outputs.size() != 1) {
    throw Error(
        fmt::format("the outputs are {}; choose one with setOutputNames", NameList(outputs)));
  }
  if (width < 1 || height < 1) throw Error("Input size not specified; call setInputSize");
}

void ModelCore::SetInputs(NetCore& net, const ArrayView& blob) const {
  std::vector<double> factors = scale;
  if (!factors.empty() && std::count(scale.begin() + 1, scale.end(), 0) == std::ssize(scale) - 1)
    factors.resize(1);
  net.SetInput("", blob, {}, factors);
  if (!HasImageInfo(net)) return;
  const std::array info{static_cast<float>(height), static_cast<float>(width), kImageInfoScale};
  net.SetInput(kImageInfo, {{1, 3}, info.data()}, {}, {});
}

std::vector<Detection> ModelCore::Detections(const NetCore& net,
                                             const std::vector<ArrayView>& results, int frame_width,
                                             int frame_height, float threshold) const {
  if (HasImageInfo(net)) {  // Such a network gives pixels of its input.
    frame_width = width;
    frame_height = height;
  }
  if (frame_width < 1 || frame_height < 1) throw Error("the frame is empty");
  std::vector<Detection> detections;
  for (const ArrayView& result : results) {
    const std::span values = SpanOf(result);
    if (values.size() % kDetectionColumns != 0) {
      throw Error(fmt::format("an output of shape {} holds no detections; call setOutputNames",
                              internal::Dimensions(result.shape)));
    }
    for (std::size_t i = 0; i < values.size(); i += kDetectionColumns) {
      if (values[i + 2] >= threshold)
        detections.push_back(DetectionIn(values.subspan(i), frame_width, frame_height));
    }
  }
  return detections;
}

std::pair<int, float> BestClass(const ArrayView& scores, bool softmax) {
  const std::span values = SpanOf(scores);
  if (values.empty()) throw Error("the output has no scores");
  const auto best = std::ranges::max_element(values);
  const auto index = static_cast<int>(best - values.begin());
  if (!softmax) return {index, *best};
  double sum = 0;
  for (const float value : values) sum += std::exp(value - *best);
  return {index, static_cast<float>(1 / sum)};
}

std::vector<std::uint8_t> BestClassOfEachPixel(const ArrayView& scores) {
  constexpr int kMostClasses = std::numeric_limits<std::uint8_t>::max() + 1;
  if (scores.shape.size() != 4 || SpanOf(scores).empty() || scores.shape[1] > kMostClasses) {
    throw Error(fmt::format("a mask needs an output of N x C x H x W with 1 to {} classes, not {}",
                            kMostClasses, internal::Dimensions(scores.shape)));
  }
  const std::size_t pixels = static_cast<std::size_t>(scores.shape[2]) * scores.shape[3];
  std::vector<float> highest(scores.values, scores.values + pixels);
  std::vector<std::uint8_t> classes(pixels);
  for (int c = 1; c < scores.shape[1]; ++c) {
    const float* plane = scores.values + c * pixels;
    for (std::size_t i = 0; i < pixels; ++i) {
      if (!(plane[i] > highest[i])) continue;
      highest[i] = plane[i];
      classes[i] = static_cast<std::uint8_t>(c);
    }
  }
  return classes;
}

}  // namespace infer::dnn_detail
