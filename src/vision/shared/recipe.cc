#include "src/vision/shared/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <numeric>
#include <system_error>
#include <utility>

#include "src/vision/shared/mean_file.hpp"

namespace infer::vision {
namespace {

/// Scaling a thin strip's shorter side up could otherwise take gigabytes.
constexpr std::int64_t kMaxPixelsBeforeCrop = std::int64_t{1} << 26;

/// The side to which Caffe's ImageNet recipe, and most that followed it, scaled pictures before
/// they were cropped. The prototxt does not record it.
constexpr int kUsualStoredSide = 256;

std::vector<float> ForEachChannel(std::vector<float> values, float fallback, int channels,
                                  std::string_view what) {
  if (values.size() > 1 && std::cmp_not_equal(values.size(), channels)) {
    throw Error(fmt::format(
        "{} has {} channels, but the network's input has {}; give 1 or {} finite values", what,
        values.size(), channels, channels));
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw Error(fmt::format("{} must be finite, but is {}", what, fmt::join(values, ", ")));
  }
  const float shared = values.empty() ? fallback : values[0];
  values.resize(static_cast<std::size_t>(channels), shared);
  return values;
}

/// "B=104 G=117 R=123", or one number if all are the same.
std::string ByChannel(const std::vector<float>& values, std::string_view letters) {
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) {
    return fmt::format("{:g}", values[0]);
  }
  return fmt::format("{}={:g} {}={:g} {}={:g}", letters[0], values[0], letters[1], values[1],
                     letters[2], values[2]);
}

void InheritMeanAndScale(Recipe& recipe, const Params& transform) {
  if (recipe.settings.mean.empty() && recipe.settings.mean_file.empty()) {
    recipe.settings.mean = transform.list<float>("mean_value");
    recipe.settings.mean_file = transform.get<std::string>("mean_file", "");
    const std::filesystem::path& file = recipe.settings.mean_file;
    if (std::error_code ignored; !file.empty() && !std::filesystem::exists(file, ignored)) {
      transform.Fail(
          "mean_file",
          fmt::format("the data layer's mean_file \"{}\" is not found{}; give the mean "
                      "with -mean, or in the options",
                      file.string(), file.is_relative() ? " from the working directory" : ""));
    }
    if (!recipe.settings.mean.empty() || !file.empty()) recipe.inherited.emplace_back("mean");
  }
  if (recipe.settings.scale.empty() && transform.has("scale")) {
    recipe.settings.scale = {transform.require<float>("scale")};
    recipe.inherited.emplace_back("scale");
  }
}

void InheritResize(Recipe& recipe, const Params& transform, Size mean_size) {
  if (!recipe.settings.resize.empty() || transform.get("crop_size", 0) == 0) return;
  for (const Size stored : {mean_size, Size{kUsualStoredSide, kUsualStoredSide}}) {
    if (stored.height < recipe.size.height || stored.width < recipe.size.width) continue;
    if (stored == recipe.size) return;
    recipe.settings.resize = {stored.height, stored.width};
    recipe.inherited.emplace_back("crop");
    return;
  }
}

void CheckResize(const Recipe& recipe) {
  const std::vector<int>& resize = recipe.settings.resize;
  if (resize.empty()) return;
  const auto fail = [&](const std::string& cause) {
    throw Error(fmt::format("resize {} {}", fmt::join(resize, ","), cause));
  };
  if (resize.size() > 2) fail("is neither a shorter side nor a height and a width");
  if (resize.size() == 1 ? resize[0] < std::min(recipe.size.height, recipe.size.width)
                         : resize[0] < recipe.size.height || resize[1] < recipe.size.width) {
    fail(fmt::format("is smaller than the network's {} input, so it does not cover the crop",
                     recipe.size.Text()));
  }
  if (std::int64_t{resize.front()} * resize.back() > kMaxPixelsBeforeCrop) {
    fail(fmt::format("makes more than {} pixels", kMaxPixelsBeforeCrop));
  }
}

/// The part of each plane of `mean` that the crop keeps.
std::vector<float> CroppedPlanes(const Recipe& recipe, const MeanPicture& mean) {
  const Size margins = recipe.Margins({mean.height, mean.width});
  std::vector<float> cropped;
  for (const std::vector<float>& plane : mean.planes) {
    for (std::ptrdiff_t y = margins.height; y < margins.height + recipe.size.height; ++y) {
      const auto row = plane.begin() + y * mean.width + margins.width;
      cropped.insert(cropped.end(), row, row + recipe.size.width);
    }
  }
  return cropped;
}

}  // namespace

std::string Size::Text() const { return fmt::format("{}x{}", height, width); }

Recipe Recipe::For(Preprocessing given, const Params& transform, const Blob& input) {
  Recipe recipe{std::move(given), input.channels(), {input.height(), input.width()}};
  Preprocessing& settings = recipe.settings;
  InheritMeanAndScale(recipe, transform);
  std::string mean_name = "the mean";
  MeanPicture mean;
  if (!settings.mean_file.empty()) {
    if (!settings.mean.empty()) {
      throw Error(fmt::format("there are two means, {} and the values {}; remove one",
                              settings.mean_file.string(), fmt::join(settings.mean, ", ")));
    }
    mean = ReadMeanPicture(settings.mean_file, input);
    for (const std::vector<float>& plane : mean.planes) {
      const double sum = std::accumulate(plane.begin(), plane.end(), 0.0);
      settings.mean.push_back(static_cast<float>(sum / static_cast<double>(plane.size())));
    }
    mean_name += " in " + settings.mean_file.string();
  }
  settings.mean = ForEachChannel(settings.mean, 0, recipe.channels, mean_name);
  settings.scale = ForEachChannel(settings.scale, 1, recipe.channels, "the scale");
  const Size mean_size{mean.height, mean.width};
  InheritResize(recipe, transform, mean_size);
  CheckResize(recipe);

  // A data layer subtracts its mean picture pixel by pixel, where Caffe's example averages it.
  if (transform.has("mean_file") && std::ssize(mean.planes) == recipe.channels &&
      settings.resize.size() != 1 && mean_size == recipe.SizeBeforeCrop(recipe.size)) {
    recipe.mean_planes = CroppedPlanes(recipe, mean);
  }
  return recipe;
}

Size Recipe::SizeBeforeCrop(Size picture) const {
  const std::vector<int>& resize = settings.resize;
  if (resize.empty()) return size;
  if (resize.size() == 2) return {resize[0], resize[1]};

  const int shorter = std::min(picture.height, picture.width);
  const std::int64_t height = std::int64_t{picture.height} * resize[0] / shorter;
  const std::int64_t width = std::int64_t{picture.width} * resize[0] / shorter;
  const bool too_small = height < size.height || width < size.width;
  if (too_small || height * width > kMaxPixelsBeforeCrop) {
    throw Error(fmt::format(
        "resize {} makes this {} picture {}x{}, too {} to crop {} from; give a height and a width",
        resize[0], picture.Text(), height, width, too_small ? "small" : "large", size.Text()));
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

void Recipe::Write(std::vector<std::span<const std::uint8_t>> pictures, Net& net) const {
  net.SetInputPixels({.pictures = std::move(pictures),
                      .reverse_channels = settings.channel_order == ChannelOrder::kRgb,
                      .mean = mean_planes.empty() ? settings.mean : mean_planes,
                      .scale = settings.scale});
}

std::string Recipe::Describe() const {
  const std::vector<int>& resize = settings.resize;
  constexpr std::array kMethods = {"linear", "cubic", "area"};
  const std::string_view method = kMethods.at(static_cast<std::size_t>(settings.interpolation));
  std::string geometry = fmt::format("stretch to {} ({})", size.Text(), method);
  if (!resize.empty()) {
    geometry = fmt::format("{} to {} ({}), centre crop {}",
                           resize.size() == 1 ? "shorter side" : "stretch", fmt::join(resize, "x"),
                           method, size.Text());
  }
  const std::string_view order = settings.channel_order == ChannelOrder::kRgb ? "RGB" : "BGR";
  std::string mean = ByChannel(settings.mean, order);
  if (!mean_planes.empty()) {
    mean = settings.mean_file.string() + " (pixel by pixel)";
  } else if (!settings.mean_file.empty()) {
    mean += fmt::format(" ({}, averaged per channel)", settings.mean_file.string());
  }
  const std::string origin =
      inherited.empty()
          ? ""
          : fmt::format(" ({} from the data layer's transform_param)", fmt::join(inherited, ", "));
  return fmt::format("{}, {} 0..255, mean {}, scale {}{}", geometry, channels == 1 ? "grey" : order,
                     mean, ByChannel(settings.scale, order), origin);
}

}  // namespace infer::vision
