#include "src/vision/shared/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <system_error>
#include <utility>

#include "infer/io.hpp"

namespace infer {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 2;
constexpr float kLargest = std::numeric_limits<float>::max();

struct Preset {
  std::string_view name;
  std::string_view text;
};

/// The files of presets/, which the build turns into literals.
constexpr Preset kPresets[] = {
#include "presets.inc"
};

template <class T>
T Within(const Params& block, std::string_view name, T value, T low, T high) {
  if (value >= low && value <= high) return value;
  block.Fail(name, high == std::numeric_limits<T>::max()
                       ? fmt::format("\"{}\" must be finite, and at least {}", name, low)
                       : fmt::format("\"{}\" must be from {} to {}", name, low, high));
}

/// Leaves `value` as it is if the field is absent.
template <class T>
void Read(const Params& block, std::string_view name, T& value, T low, T high) {
  value = Within(block, name, block.get(name, value), low, high);
}

std::vector<float> Positives(const Params& block, std::string_view name) {
  std::vector<float> values = block.list<float>(name);
  if (!std::ranges::all_of(values, [](float value) { return value > 0 && std::isfinite(value); }))
    block.Fail(name, fmt::format("\"{}\" must be above 0, and finite", name));
  return values;
}

std::vector<float> PerChannel(const Params& settings, std::string_view name) {
  std::vector<float> values = settings.list<float>(name);
  if (values.size() == 2 || values.size() > 3) {
    settings.Fail(name, fmt::format("\"{}\" has {} values; give 1 or 3", name, values.size()));
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    settings.Fail(name, fmt::format("\"{}\" must be finite", name));
  }
  return values;
}

Preprocessing ReadPreprocessing(const Params& file) {
  Preprocessing result{
      .channel_order = file.choice("channel_order", {"BGR", "RGB"}, ChannelOrder::kBgr),
      .resize = file.list<int>("resize"),
      .interpolation = file.choice("interpolation", {"LINEAR", "CUBIC", "AREA", "NEAREST"},
                                   Interpolation::kLinear),
      .mean = PerChannel(file, "mean"),
      .scale = PerChannel(file, "scale"),
      .geometry = file.choice("geometry", {"FILL", "LETTERBOX", "OWN_SIZE"}, Geometry::kFill),
  };
  if (result.resize.size() > 2 || std::ranges::any_of(result.resize, [](int n) { return n < 1; })) {
    file.Fail("resize", "\"resize\" is a shorter side or [height, width], each at least 1");
  }
  Read(file, "max_side", result.max_side, 0, INT_MAX);
  Read(file, "multiple", result.multiple, 1, 1024);
  return result;
}

DetectorOptions ReadDetect(const Params& block) {
  DetectorOptions options;
  BoxDecoding& decoding = options.decoding;
  decoding.format = block.choice("format", {"AUTO", "YOLO_V2", "YOLO_V3", "PRIORS", "RETINAFACE"},
                                 BoxFormat::kAuto);
  decoding.anchors = Positives(block, "anchors");
  for (const Params& level : block.blocks("level")) {
    const int stride = Within(level, "stride", level.require<int>("stride"), 1, INT_MAX);
    if (!level.has("size")) level.Fail("size", "a level needs at least one \"size\"");
    decoding.levels.push_back({stride, Positives(level, "size")});
  }
  Read(block, "scale_x_y", decoding.scale_x_y, 1.0F, 4.0F);
  Read(block, "center_variance", decoding.center_variance, 0.0F, kLargest);
  Read(block, "size_variance", decoding.size_variance, 0.0F, kLargest);
  Read(block, "nms_threshold", decoding.nms_threshold, 0.0F, 1.0F);
  Read(block, "threshold", options.threshold, 0.0F, 1.0F);
  return options;
}

PictureTransformerOptions ReadTransform(const Params& block) {
  PictureTransformerOptions options{.grey = block.get("grey", false),
                                    .output_scale = block.find<float>("output_scale"),
                                    .output_offset = block.get("output_offset", 0.0F),
                                    .tile = block.find<int>("tile")};
  Read(block, "upscale", options.upscale, 0.0F, 64.0F);
  Within(block, "tile", options.tile.value_or(0), 0, INT_MAX);
  return options;
}

}  // namespace

namespace vision {

Sidecars FindSidecars(const fs::path& model) {
  const auto first_of = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      fs::path file = model.parent_path() / name;
      // A broken link counts, so that it is reported rather than passed over.
      if (std::error_code ignored; fs::exists(fs::symlink_status(file, ignored))) return file;
    }
    return fs::path();
  };
  return {first_of({"preprocess.prototxt"}), first_of({"mean.binaryproto", "mean.npy"}),
          first_of({"labels.txt", "synset_words.txt"})};
}

bool IsBuiltInPreset(const std::string& preset) {
  if (std::ranges::count(kPresets, preset, &Preset::name) > 0) return true;
  if (std::error_code ignored; fs::exists(preset, ignored)) return false;
  throw Error(fmt::format("\"{}\" is neither a file nor one of the presets: {}", preset,
                          fmt::join(PresetNames(), ", ")));
}

Settings ParseSettings(const Params& file, Sidecars& sidecars) {
  const int version = file.get("version", 1);
  if (version < 1 || version > kVersion) {
    file.Fail("version", fmt::format("these settings have the format version {}, but this release "
                                     "of infer reads 1 to {}",
                                     version, kVersion));
  }
  Preprocessing preprocessing = ReadPreprocessing(file);
  // In version 1, a mean together with a mean file is an error, which the Recipe reports.
  if (version > 1 && !preprocessing.mean.empty()) sidecars.mean.clear();
  preprocessing.mean_file = sidecars.mean;
  const std::vector<std::string> labels = file.list<std::string>("label");

  Settings settings{.classifier = {.softmax = file.block("classify").get("softmax", false)},
                    .detector = ReadDetect(file.block("detect")),
                    .transformer = ReadTransform(file.block("transform"))};
  Read(file.block("segment"), "threshold", settings.segmenter.threshold, -kLargest, kLargest);
  file.RejectUnread();

  const auto share = [&](auto& options) {
    options.preprocessing = preprocessing;
    options.labels_file = sidecars.labels;
    if (sidecars.labels.empty()) options.labels = labels;
  };
  share(settings.classifier);
  share(settings.detector);
  share(settings.segmenter);
  settings.transformer.preprocessing = preprocessing;
  return settings;
}

}  // namespace vision

Settings ReadSettings(const fs::path& model, const std::string& preset,
                      std::vector<fs::path>* found) {
  vision::Sidecars sidecars = model.empty() ? vision::Sidecars() : vision::FindSidecars(model);
  Params file;
  if (!preset.empty()) {
    sidecars.settings.clear();
    file = vision::IsBuiltInPreset(preset) ? Params::Parse(PresetText(preset), preset)
                                           : ReadParams(preset);
  } else if (!sidecars.settings.empty()) {
    file = ReadParams(sidecars.settings);
  }
  Settings settings = vision::ParseSettings(file, sidecars);
  for (const fs::path& each : {sidecars.settings, sidecars.mean, sidecars.labels}) {
    if (found != nullptr && !each.empty()) found->push_back(each);
  }
  return settings;
}

ClassifierOptions ReadSidecars(const fs::path& model, std::vector<fs::path>* found) {
  // Here an empty path stands for a model in the working directory.
  return ReadSettings(model.empty() ? "deploy.prototxt" : model, {}, found).classifier;
}

std::vector<std::string> PresetNames() {
  std::vector<std::string> names;
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

std::string PresetText(std::string_view name) {
  const auto* preset = std::ranges::find(kPresets, name, &Preset::name);
  if (preset != std::end(kPresets)) return std::string(preset->text);
  throw Error(
      fmt::format("\"{}\" is not one of the presets: {}", name, fmt::join(PresetNames(), ", ")));
}

}  // namespace infer
