#pragma once

// It is all in this header, since the programs use it too.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "infer/settings.hpp"

namespace infer::vision {

/// What a program's flags or Python's arguments say, which wins over a settings file. A field that
/// is empty was not given.
struct Overrides {
  void ApplyTo(Settings& settings) const {
    ApplyToOptions(settings.classifier);
    ApplyToOptions(settings.detector);
    ApplyToOptions(settings.segmenter);
    ApplyToOptions(settings.transformer);
  }

  template <class Options>
  void ApplyToOptions(Options& options) const {
    ApplyToPreprocessing(options.preprocessing);
    options.blob = blob;
    if constexpr (requires { options.labels; }) {
      if (!labels.empty() || !labels_file.empty()) {
        options.labels = labels;
        options.labels_file = labels_file;
      }
      options.encoding = encoding;
      options.batch_size = batch_size;
    }
    if constexpr (requires { options.softmax; })
      options.softmax = softmax.value_or(options.softmax);
    if constexpr (requires { options.threshold; })
      options.threshold = threshold.value_or(options.threshold);
    if constexpr (requires { options.decoding; }) {
      if (!anchors.empty()) options.decoding.anchors = anchors;
      options.decoding.nms_threshold = nms_threshold.value_or(options.decoding.nms_threshold);
    }
    if constexpr (requires { options.upscale; }) {
      options.upscale = upscale.value_or(options.upscale);
      options.grey = grey.value_or(options.grey);
      if (tile) options.tile = tile;
    }
  }

  void ApplyToPreprocessing(Preprocessing& settings) const {
    if (!mean.empty() || !mean_file.empty()) {
      settings.mean = mean;
      settings.mean_file = mean_file;
    }
    if (!scale.empty()) settings.scale = scale;
    settings.channel_order = channel_order.value_or(settings.channel_order);
    settings.interpolation = interpolation.value_or(settings.interpolation);
    // A `resize` means something else in each geometry, so one of them replaces both.
    if (geometry) {
      settings.geometry = *geometry;
      settings.resize = resize;
      if (geometry != Geometry::kOwnSize) settings.max_side = 0;
    } else if (!resize.empty()) {
      if (settings.geometry == Geometry::kLetterbox) settings.geometry = Geometry::kFill;
      settings.resize = resize;
    }
    settings.max_side = max_side.value_or(settings.max_side);
  }

  std::vector<float> mean{};
  std::filesystem::path mean_file{};
  std::vector<float> scale{};
  std::optional<ChannelOrder> channel_order{};
  std::optional<Interpolation> interpolation{};
  std::optional<Geometry> geometry{};
  std::vector<int> resize{};
  std::optional<int> max_side{};

  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};
  std::string encoding{};
  std::string blob{};
  int batch_size = 0;

  std::optional<bool> softmax{};
  std::optional<float> threshold{};
  std::vector<float> anchors{};
  std::optional<float> nms_threshold{};
  std::optional<float> upscale{};
  std::optional<bool> grey{};
  std::optional<int> tile{};
};

}  // namespace infer::vision
