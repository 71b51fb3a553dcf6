#include "src/vision/shared/transformation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "src/vision/shared/advice.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

/// In colour that is 800 MB.
constexpr std::int64_t kMaxResultPixels = std::int64_t{1} << 28;

Preprocessing AtOwnSize(Preprocessing settings) {
  if (!settings.resize.empty() || settings.geometry == Geometry::kLetterbox ||
      settings.max_side > 0) {
    throw Error(
        "a picture is transformed at its own size, so resize, max_side and a letterbox do not "
        "apply");
  }
  settings.geometry = Geometry::kOwnSize;
  return settings;
}

void CheckOptions(const PictureTransformerOptions& options) {
  if (std::isnan(options.upscale) || options.upscale < 0 || options.upscale > 64)
    throw Error(fmt::format("upscale is {}; give 0 to 64", options.upscale));
  if (options.tile.value_or(0) < 0) throw Error("tile is negative; give 0 or more");
  if (!std::isfinite(options.output_scale.value_or(0) + options.output_offset))
    throw Error("output_scale and output_offset must be finite");
  if (options.output_offset != 0 && !options.output_scale)
    throw Error("output_offset needs an output_scale");
}

Size OutputSize(Net& net, const std::string& blob, Size input) {
  Blob& picture = *net.input_blobs()[0];
  picture.Reshape(1, picture.channels(), input.height, input.width);
  net.Reshape();
  const Blob& output = *net.blob_by_name(blob);
  return {output.height(), output.width()};
}

/// Learns from two sizes how the output grows with the input.
std::array<TileAxis, 2> MeasureAxes(Net& net, const std::string& blob, Size declared,
                                    const Reach& reach) {
  const Size larger{declared.height + reach.axes[0].period, declared.width + reach.axes[1].period};
  std::string cause = "its output does not grow with its input";
  try {
    const Size second = OutputSize(net, blob, larger);
    const Size first = OutputSize(net, blob, declared);
    if (second.height > first.height && second.width > first.width) {
      return {
          TileAxis(reach.axes[0], {declared.height, first.height}, {larger.height, second.height}),
          TileAxis(reach.axes[1], {declared.width, first.width}, {larger.width, second.width})};
    }
  } catch (const Error& error) {
    cause = error.what();
  }
  throw Error(fmt::format("the network is made for {} alone, and not for pictures of any size: {}",
                          declared.Text(), cause));
}

double EnlargementFor(float upscale, double by_network) {
  if (upscale == 0) return 1;
  if (upscale >= by_network) return upscale / by_network;
  throw Error(fmt::format("upscale is {:g}, but the network itself enlarges {:g} times", upscale,
                          by_network));
}

/// Large enough for the overlap to cost little, and small enough for wide layers to fit in memory.
int DefaultStep(const std::array<TileAxis, 2>& axes) {
  return std::clamp(4 * std::max(axes[0].overlap(), axes[1].overlap()), 384, 1024);
}

void ChooseOutputScale(Transformation& t, const PictureTransformerOptions& options, int channels) {
  const Preprocessing& settings = t.recipe.settings;
  if (options.output_scale || channels != t.recipe.channels) {
    t.gain.assign(channels, options.output_scale.value_or(255));
    t.offset.assign(channels, options.output_offset);
    return;
  }
  for (const float scale : settings.scale) t.gain.push_back(1 / scale);
  t.offset = settings.mean;
}

/// NaN becomes 0.
std::uint8_t ToByte(float value) {
  return value > 0 ? static_cast<std::uint8_t>(std::lrint(std::min(value, 255.0F))) : 0;
}

/// Turns `count` values of each of the output's planes into pixels.
void WriteRow(const Transformation& t, const float* values, std::ptrdiff_t plane, int count,
              std::uint8_t* to) {
  if (t.keeps_colour) {
    for (int x = 0; x < count; ++x, to += 3) {
      // Adding the same to each channel changes Y, and leaves Cb and Cr.
      const std::array<float, 3> bgr = {1.0F * to[0], 1.0F * to[1], 1.0F * to[2]};
      const float change = values[x] * t.gain[0] + t.offset[0] -
                           (0.114F * bgr[0] + 0.587F * bgr[1] + 0.299F * bgr[2]);
      for (int c = 0; c < 3; ++c) to[c] = ToByte(bgr[c] + change);
    }
    return;
  }
  const std::ptrdiff_t channels = std::ssize(t.gain);
  const bool reversed = t.recipe.settings.channel_order == ChannelOrder::kRgb;
  for (std::ptrdiff_t c = 0; c < channels; ++c, values += plane) {
    std::uint8_t* channel = to + (reversed ? channels - 1 - c : c);
    for (int x = 0; x < count; ++x)
      channel[x * channels] = ToByte(values[x] * t.gain[c] + t.offset[c]);
  }
}

void RequireOutputSize(Net& net, const Transformation& t, Size tile) {
  std::string cause = "its output does not grow in step with its input";
  try {
    const Size output = OutputSize(net, t.blob, tile);
    if (output.height == t.axes[0].OutputLength(tile.height) &&
        output.width == t.axes[1].OutputLength(tile.width))
      return;
  } catch (const Error& error) {
    cause = error.what();
  }
  throw PictureSizeError(fmt::format("the network cannot run at {}: {}", tile.Text(), cause));
}

}  // namespace

Transformation Transformation::For(Net& net, const PictureTransformerOptions& options) {
  CheckOptions(options);
  Recipe recipe = Recipe::For(net, AtOwnSize(options.preprocessing));
  RequireOneInput(net);
  const std::string blob = OnlyResultBlob(net, options.blob);
  const Blob& output = *net.blob_by_name(blob);
  if (output.num_axes() != 4 || (output.channels() != 1 && output.channels() != 3) ||
      output.count(2) < 2 || IsDetectionOutput(*net.layers()[WriterOf(net, blob)])) {
    throw Error(fmt::format("the network gives {}, which is not a picture of 1 or 3 channels{}",
                            NamesWithShapes(net, {blob}), Advice(net, blob)));
  }
  const int channels = output.channels();
  const bool keeps_colour = channels == 1 && recipe.channels == 1 && !options.grey;

  const Reach reach = ReachOf(net, blob);
  const std::array<TileAxis, 2> axes = MeasureAxes(net, blob, recipe.size, reach);
  Transformation result{.recipe = std::move(recipe),
                        .blob = blob,
                        .axes = axes,
                        .step = options.tile.value_or(DefaultStep(axes)),
                        .enlargement = EnlargementFor(options.upscale, axes[1].scale()),
                        .keeps_colour = keeps_colour};
  ChooseOutputScale(result, options, channels);
  if (!reach.global_layer.empty() && result.step > 0) {
    result.warnings.push_back(
        fmt::format("layer {} may look at the whole picture, so the tiles of a large one may show; "
                    "-tile 0 runs "
                    "it whole, in more memory",
                    reach.global_layer));
  }
  return result;
}

Transformation::Sizes Transformation::SizesFor(Size picture) const {
  const double height = std::round(picture.height * enlargement);
  const double width = std::round(picture.width * enlargement);
  if (height * width * std::max(axes[0].scale() * axes[1].scale(), 1.0) > kMaxResultPixels) {
    throw PictureSizeError(fmt::format("this {} picture would grow to more than {} pixels",
                                       picture.Text(), kMaxResultPixels));
  }
  const Size input{static_cast<int>(height), static_cast<int>(width)};
  return {input,
          {static_cast<int>(axes[0].ResultLength(input.height)),
           static_cast<int>(axes[1].ResultLength(input.width))}};
}

void Transformation::Transform(Net& net, const Raster& input, std::uint8_t* result,
                               const std::function<void(double)>& progress) const {
  const TileAxis::Cut rows = axes[0].CutInto(input.size.height, step);
  const TileAxis::Cut columns = axes[1].CutInto(input.size.width, step);
  const Size size{rows.length, columns.length};
  RequireOutputSize(net, *this, size);
  std::vector<std::uint8_t> pixels(size.area() * input.channels);
  const Raster tile{size, input.channels, pixels.data()};
  const std::int64_t result_width = axes[1].ResultLength(input.size.width);
  const Blob& output = *net.blob_by_name(blob);

  double done = 0;
  for (const TileAxis::Tile& row : rows.tiles) {
    for (const TileAxis::Tile& column : columns.tiles) {
      if (progress)
        progress(done++ / static_cast<double>(rows.tiles.size() * columns.tiles.size()));
      CopyWindow(input, {row.start, column.start, size}, std::nullopt, pixels.data());
      recipe.Write({&tile, 1}, net);
      net.Forward();
      const float* values = output.cpu_data() + column.skip;
      for (std::int64_t y = 0; y < row.count; ++y) {
        WriteRow(*this, values + (row.skip + y) * output.width(), output.count(2), column.count,
                 result + ((row.first + y) * result_width + column.first) * result_channels());
      }
    }
  }
}

std::string Transformation::Describe() const {
  std::string text = enlargement == 1 ? "own size"
                                      : fmt::format("enlarge {:g} times ({})", enlargement,
                                                    NameOf(recipe.settings.interpolation));
  text += ", " + recipe.DescribeValues();
  if (axes[1].scale() != 1) text += fmt::format(", the network scales by {:g}", axes[1].scale());
  if (keeps_colour) text += ", colours kept";
  if (step > 0) text += fmt::format(", tiles of {} and an overlap of {}", step, axes[1].overlap());
  return text;
}

}  // namespace infer::vision
