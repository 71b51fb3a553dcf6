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

#include "src/core/joined.hpp"
#include "src/vision/shared/mean_file.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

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
    throw Error(fmt::format("{} must be finite, but is {}", what, internal::Joined(values)));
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
  if (recipe.settings.geometry != Geometry::kFill || !recipe.settings.resize.empty() ||
      transform.get("crop_size", 0) == 0)
    return;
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
    throw Error(fmt::format("resize {} {}", internal::Joined(resize, ","), cause));
  };
  if (resize.size() > 2) fail("is neither a shorter side nor a height and a width");
  if (std::ranges::min(resize) < 1) fail("has a side of less than 1");
  if (recipe.settings.geometry == Geometry::kLetterbox) fail("does not go with a letterbox");
  if (recipe.settings.geometry == Geometry::kFill &&
      (resize.size() == 1 ? resize[0] < std::min(recipe.size.height, recipe.size.width)
                          : resize[0] < recipe.size.height || resize[1] < recipe.size.width)) {
    fail(fmt::format("is smaller than the network's {} input, so it does not cover the crop",
                     recipe.size.Text()));
  }
  if (std::int64_t{resize.front()} * resize.back() > kMaxResizedPixels) {
    fail(fmt::format("makes more than {} pixels", kMaxResizedPixels));
  }
}

void CheckOwnSize(const Preprocessing& settings) {
  constexpr int kLargestMultiple = 1024;
  if (settings.max_side < 0)
    throw Error(fmt::format("max_side is {}; give 0 or more", settings.max_side));
  if (settings.max_side > 0 && settings.geometry != Geometry::kOwnSize)
    throw Error("max_side is only for pictures that run at their own size");
  if (settings.multiple < 1 || settings.multiple > kLargestMultiple)
    throw Error(fmt::format("multiple is {}; give 1 to {}", settings.multiple, kLargestMultiple));
}

Window Centred(Size window, Size picture) {
  return {(picture.height - window.height) / 2, (picture.width - window.width) / 2, window};
}

/// What a picture is resized to before the input is cropped out of it.
Size Covering(const Recipe& recipe, Size picture) {
  const std::vector<int>& resize = recipe.settings.resize;
  if (resize.empty()) return recipe.size;
  if (resize.size() == 2) return {resize[0], resize[1]};

  const int shorter = std::min(picture.height, picture.width);
  const std::int64_t height = std::int64_t{picture.height} * resize[0] / shorter;
  const std::int64_t width = std::int64_t{picture.width} * resize[0] / shorter;
  const bool too_small = height < recipe.size.height || width < recipe.size.width;
  if (too_small || height * width > kMaxResizedPixels) {
    throw PictureSizeError(fmt::format(
        "resize {} makes this {} picture {}x{}, too {} to crop {} from; give a height and a width",
        resize[0], picture.Text(), height, width, too_small ? "small" : "large",
        recipe.size.Text()));
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

/// Each side is rounded, and is at least 1.
Size Scaled(Size picture, double factor) {
  const double height = std::max(std::round(picture.height * factor), 1.0);
  const double width = std::max(std::round(picture.width * factor), 1.0);
  if (height * width > kMaxResizedPixels) {
    throw PictureSizeError(
        fmt::format("this {} picture would run at {}x{}, more than {} pixels; give a max_side",
                    picture.Text(), height, width, kMaxResizedPixels));
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

Size OwnSize(const Preprocessing& settings, Size picture) {
  const std::vector<int>& resize = settings.resize;
  if (resize.size() == 2) picture = {resize[0], resize[1]};
  const double shorter = std::min(picture.height, picture.width);
  const double longer = std::max(picture.height, picture.width);
  const double factor = resize.size() == 1 ? resize[0] / shorter : 1;
  return Scaled(picture,
                settings.max_side > 0 ? std::min(factor, settings.max_side / longer) : factor);
}

std::string DescribeGeometry(const Recipe& recipe) {
  const Preprocessing& settings = recipe.settings;
  const std::string_view method = NameOf(settings.interpolation);
  const std::string size = recipe.size.Text();
  std::string resize =
      fmt::format("{} to {} ({})", settings.resize.size() == 1 ? "shorter side" : "stretch",
                  internal::Joined(settings.resize, "x"), method);
  if (settings.geometry == Geometry::kLetterbox)
    return fmt::format("letterbox in {} ({})", size, method);
  if (settings.geometry == Geometry::kFill) {
    return settings.resize.empty() ? fmt::format("stretch to {} ({})", size, method)
                                   : fmt::format("{}, centre crop {}", resize, size);
  }
  if (settings.resize.empty()) resize = "own size";
  if (settings.max_side > 0) resize += fmt::format(", longer side up to {}", settings.max_side);
  if (settings.multiple > 1)
    resize += fmt::format(", padded to multiples of {}", settings.multiple);
  return resize;
}

/// The part of each plane of `mean` that the crop keeps.
std::vector<float> CroppedPlanes(const Recipe& recipe, const MeanPicture& mean) {
  const Window crop = Centred(recipe.size, {mean.height, mean.width});
  std::vector<float> cropped;
  for (const std::vector<float>& plane : mean.planes) {
    for (std::ptrdiff_t y = crop.top; y < crop.top + recipe.size.height; ++y) {
      const auto row = plane.begin() + y * mean.width + crop.left;
      cropped.insert(cropped.end(), row, row + recipe.size.width);
    }
  }
  return cropped;
}

}  // namespace

Recipe Recipe::For(const Net& net, Preprocessing given) {
  const Blob& input = PictureInput(net);
  const Params transform = net.input_transform();
  Recipe recipe{std::move(given), input.channels(), {input.height(), input.width()}};
  Preprocessing& settings = recipe.settings;
  InheritMeanAndScale(recipe, transform);
  std::string mean_name = "the mean";
  MeanPicture mean;
  if (!settings.mean_file.empty()) {
    if (!settings.mean.empty()) {
      throw Error(fmt::format("there are two means, {} and the values {}; remove one",
                              settings.mean_file.string(), internal::Joined(settings.mean)));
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
  CheckOwnSize(settings);

  // A data layer subtracts its mean picture pixel by pixel, where Caffe's example averages it.
  if (transform.has("mean_file") && std::ssize(mean.planes) == recipe.channels &&
      settings.geometry == Geometry::kFill && settings.resize.size() != 1 &&
      mean_size == Covering(recipe, recipe.size)) {
    recipe.mean_planes = CroppedPlanes(recipe, mean);
  }
  return recipe;
}

Placement Recipe::Place(Size picture) const {
  if (picture.height < 1 || picture.width < 1)
    throw PictureSizeError(fmt::format("a picture of {} is empty", picture.Text()));
  if (settings.geometry == Geometry::kOwnSize) {
    const Size scaled = OwnSize(settings, picture);
    const auto padded = [n = settings.multiple](int side) { return (side + n - 1) / n * n; };
    return {picture, scaled, {0, 0, {padded(scaled.height), padded(scaled.width)}}};
  }
  const Size scaled = settings.geometry == Geometry::kFill
                          ? Covering(*this, picture)
                          : Scaled(picture, std::min(1.0 * size.height / picture.height,
                                                     1.0 * size.width / picture.width));
  return {picture, scaled, Centred(size, scaled)};
}

std::vector<Placement> Recipe::PlacementsOf(std::span<const Raster> fitted,
                                            std::span<const Size> sizes) const {
  if (fitted.size() != sizes.size())
    throw Error(fmt::format("there are {} pictures, but {} sizes", fitted.size(), sizes.size()));
  std::vector<Placement> placements;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Size input = placements.emplace_back(Place(sizes[i])).input.size;
    if (input == fitted[i].size) continue;
    throw Error(fmt::format("Fit makes a picture of {} one of {}, not of {}", sizes[i].Text(),
                            input.Text(), fitted[i].size.Text()));
  }
  return placements;
}

void Recipe::Write(std::span<const Raster> fitted, Net& net) const {
  if (fitted.empty()) throw Error("there is no picture to write");
  const Size common = settings.geometry == Geometry::kOwnSize ? fitted[0].size : size;
  Pixels pixels{.reverse_channels = settings.channel_order == ChannelOrder::kRgb,
                .mean = mean_planes.empty() ? settings.mean : mean_planes,
                .scale = settings.scale};
  for (const Raster& picture : fitted) {
    if (picture.size != common || picture.channels != channels) {
      throw Error(fmt::format("a fitted picture is {} with {} 8-bit channels; pass it through Fit",
                              common.Text(), channels));
    }
    pixels.pictures.push_back(picture.bytes());
  }
  net.input_blobs().at(0)->Reshape(static_cast<int>(fitted.size()), channels, common.height,
                                   common.width);
  net.SetInputPixels(pixels);
}

std::string Recipe::Describe() const { return DescribeGeometry(*this) + ", " + DescribeValues(); }

std::string Recipe::DescribeValues() const {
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
  return fmt::format("{} 0..255, mean {}, scale {}{}", channels == 1 ? "grey" : order, mean,
                     ByChannel(settings.scale, order), origin);
}

std::string_view NameOf(Interpolation interpolation) {
  constexpr std::array kNames = {"linear", "cubic", "area", "nearest"};
  return kNames.at(static_cast<std::size_t>(interpolation));
}

}  // namespace infer::vision
