#include "src/format/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <ranges>

#include "infer/params.hpp"
#include "src/core/errors.hpp"
#include "src/core/joined.hpp"
#include "src/format/file.hpp"
#include "src/format/prototxt.hpp"

namespace infer::format {
namespace {

constexpr int kCalibrationVersion = 1;

std::uint64_t ReadChecksum(const Params& layer, std::string_view field, const std::string& text) {
  std::uint64_t value = 0;
  const char* end = std::to_address(text.end());
  const auto [rest, error] = std::from_chars(text.data(), end, value, 16);
  if (error != std::errc() || rest != end) layer.Fail(field, "expected hexadecimal digits");
  return value;
}

internal::ChannelRanges ReadRanges(const Params& top) {
  const auto read = [&](std::string_view field) {
    std::vector<float> values = top.list<float>(field);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      top.Fail(field, "a value is not finite");
    return values;
  };
  internal::ChannelRanges ranges{read("low"), read("high"), read("mean")};
  if (ranges.high.size() != ranges.low.size() || ranges.mean.size() != ranges.low.size())
    top.Fail("low", "low, high and mean must each have one value for each channel");
  if (!std::ranges::equal(ranges.low, ranges.high, std::less_equal<>()))
    top.Fail("low", "a channel's low is above its high");
  return ranges;
}

}  // namespace

Calibration ParseCalibration(std::string_view text, const std::string& origin) {
  const Params file = Params::Parse(text, origin);
  if (!file.has("calibration_version")) {
    throw internal::LocatedError(
        origin, R"(this is no calibration file, since it has no "calibration_version")");
  }
  if (const int version = file.require<int>("calibration_version");
      version != kCalibrationVersion) {
    file.Fail("calibration_version",
              fmt::format("this release reads version {}, not {}", kCalibrationVersion, version));
  }
  Calibration calibration{origin};
  for (const Params& layer : file.blocks("layer")) {
    CalibratedLayer& entry = calibration.layers.emplace_back(CalibratedLayer{
        .name = layer.require<std::string>("name"),
        .definition = ReadChecksum(layer, "definition", layer.require<std::string>("definition")),
        .weights = ReadChecksum(layer, "weights", layer.get<std::string>("weights", "0")),
        .fp32 = layer.get("fp32", false)});
    for (const Params& top : layer.blocks("top"))
      entry.tops[top.get("index", 0)] = std::make_shared<internal::ChannelRanges>(ReadRanges(top));
  }
  if (file.get("layers", -1) != std::ssize(calibration.layers))
    file.Fail("layers", "the count of layers at the end is missing or wrong: is the file cut off?");
  file.RejectUnread();
  return calibration;
}

Calibration ReadCalibration(const std::filesystem::path& file) {
  return ParseCalibration(ReadPrototxt(file).bytes(), file.string());
}

std::string FormatCalibration(const Calibration& calibration, std::string_view comment) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const auto line : std::views::split(comment, '\n'))
    fmt::format_to(out, "# {}\n", std::string(line.begin(), line.end()));
  fmt::format_to(out, "calibration_version: {}\n", kCalibrationVersion);
  for (const CalibratedLayer& layer : calibration.layers) {
    fmt::format_to(out, R"(layer {{ name: {} definition: "{:016x}")", Quoted(layer.name),
                   layer.definition);
    if (layer.weights != 0) fmt::format_to(out, R"( weights: "{:016x}")", layer.weights);
    if (layer.fp32) text += " fp32: true";
    for (const auto& [index, ranges] : layer.tops) {
      fmt::format_to(out, "\n  top {{ index: {}\n    low: [{}]\n    high: [{}]\n    mean: [{}] }}",
                     index, internal::Joined(ranges->low), internal::Joined(ranges->high),
                     internal::Joined(ranges->mean));
    }
    text += " }\n";
  }
  fmt::format_to(out, "layers: {}\n", calibration.layers.size());
  return text;
}

}  // namespace infer::format
