#include "tools/pictures/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <map>

#include "src/format/text.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/help.hpp"
#include "tools/common/number_list.hpp"

namespace pictures {
namespace {

using infer::cli::HelpSection;
using infer::vision::Overrides;

constexpr char kPreprocessing[] = "Preprocessing";

/// One number or `several`. Anything else is wrong usage.
template <class T>
std::vector<T> RequireList(const std::string& flag, const std::string& text, std::size_t several) {
  std::vector<T> numbers = infer::cli::ParseList<T>(text);
  if (numbers.size() == 1 || numbers.size() == several) return numbers;
  throw CLI::ValidationError(
      flag, fmt::format("expected one {}number, or {} with commas between them, but got \"{}\"",
                        std::integral<T> ? "whole " : "", several, text));
}

CLI::Option* AddText(CLI::App& app, const std::string& flag, const char* form,
                     const std::string& help, const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(flag, take, help)->type_name(form);
}

std::string KnownEncoding(const std::string& name) {
  if (infer::format::IsEncoding(name)) return "";
  return fmt::format(R"("{}" is unknown; `iconv -l` lists the names)", name);
}

infer::Interpolation InterpolationNamed(const std::string& name) {
  using enum infer::Interpolation;
  const std::map<std::string, infer::Interpolation> methods = {
      {"linear", kLinear}, {"cubic", kCubic}, {"area", kArea}, {"nearest", kNearest}};
  if (const auto method = methods.find(name); method != methods.end()) return method->second;
  throw CLI::ValidationError("--interpolation",
                             "expected linear, cubic, area or nearest, not " + name);
}

void DeclarePresets(CLI::App& app, Arguments& arguments) {
  const HelpSection section(app, kPreprocessing);
  app.add_option("--preset", arguments.preset,
                 "Use the settings for a family of models (listed below), or those in a file")
      ->type_name("NAME|FILE")
      ->check(infer::cli::NonEmpty);
  AddText(app, "--print-preset", "NAME", "Print a preset's settings, to save and edit, and exit",
          [](const std::string& name) {
            std::string text = infer::PresetText(name);
            text.pop_back();  // Main prints it as it does the version, with a line break.
            throw CLI::CallForVersion(text, 0);
          })
      ->trigger_on_parse();
}

void DeclareValues(CLI::App& app, Overrides& given) {
  const HelpSection section(app, kPreprocessing);
  AddText(app, "--mean", "FILE|B,G,R",
          "Subtract this from each pixel: 1 or 3 numbers, or the channel averages of a "
          ".binaryproto or .npy mean file",
          [&given](const std::string& text) {
            if (text.find_first_not_of("0123456789+-.,; ") == std::string::npos ||
                !infer::cli::ParseList<float>(text).empty()) {
              given.mean = RequireList<float>("--mean", text, 3);
            } else {
              given.mean_file = text;
            }
          });
  AddText(
      app, "--scale", "S",
      "After subtracting the mean, multiply by 1 or 3 numbers. Pixels start in the range 0..255",
      [&given](const std::string& text) { given.scale = RequireList<float>("--scale", text, 3); });
  const auto add_order = [&](const char* flag, infer::ChannelOrder order, const char* help) {
    return app.add_flag_callback(flag, [&given, order] { given.channel_order = order; }, help);
  };
  CLI::Option* rgb =
      add_order("--rgb", infer::ChannelOrder::kRgb,
                "Feed the channels as R,G,B. -mean and -scale are then in that order too");
  add_order("--bgr", infer::ChannelOrder::kBgr, "Feed the channels as B,G,R (the default)")
      ->excludes(rgb);
  AddText(app, "--interpolation", "METHOD",
          "How to resize: linear (the default), cubic, area or nearest",
          [&given](const std::string& name) { given.interpolation = InterpolationNamed(name); });
}

void DeclareGeometry(CLI::App& app, Overrides& given) {
  const HelpSection section(app, kPreprocessing);
  CLI::Option* resize = AddText(
      app, "--resize", "N|H,W",
      "Resize so that the shorter side is N, or to H,W, then crop the centre to the input's size",
      [&given](const std::string& text) {
        given.resize = RequireList<int>("--resize", text, 2);
        if (std::ranges::min(given.resize) < 1)
          throw CLI::ValidationError("--resize", "a side must be at least 1, but got " + text);
      });
  const auto add = [&](const char* flag, infer::Geometry geometry, const char* help) {
    return app.add_flag_callback(flag, [&given, geometry] { given.geometry = geometry; }, help);
  };
  CLI::Option* stretch = add("--stretch", infer::Geometry::kFill,
                             "Stretch the picture to the input's size (the default)")
                             ->excludes(resize);
  CLI::Option* letterbox = add("--letterbox", infer::Geometry::kLetterbox,
                               "Keep the picture's proportions, and pad it with grey")
                               ->excludes(resize, stretch);
  add("--own-size", infer::Geometry::kOwnSize, "Reshape the network to each picture's size")
      ->excludes(stretch, letterbox);
  app.add_option("--max-side", given.max_side,
                 "With -own-size, shrink a picture whose longer side exceeds N")
      ->type_name("N")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
}

}  // namespace

void DeclareArguments(CLI::App& app, Arguments& arguments) {
  app.add_option("MODEL", arguments.model, "The network's .prototxt file")
      ->required()
      ->type_name("");
  app.add_option("WEIGHTS", arguments.weights, "The trained weights, usually a .caffemodel file")
      ->required()
      ->type_name("");
  app.add_option("IMAGE", arguments.sources, "Pictures, folders of pictures, or videos")
      ->type_name("");
  app.add_flag("--recursive", arguments.recursive, "Include the pictures in subfolders");
  DeclarePresets(app, arguments);
  DeclareValues(app, arguments.given);
  infer::cli::AddShapeFlag(app, arguments.net);
  app.add_flag("--no-sidecars", arguments.no_sidecars,
               "Ignore the labels, mean and settings files in MODEL's folder");
  app.add_flag("--json", arguments.json, "Print the results as JSON");
  app.add_option("--blob", arguments.given.blob,
                 "Take the result from this blob (default: the network's output)")
      ->type_name("NAME")
      ->check(infer::cli::NonEmpty);
  infer::cli::AddNetFlags(app, arguments.net, &arguments.gpus);
  const HelpSection section(app, "Calibrating for int8");
  CLI::Option* calibrate = app.add_option("--calibrate", arguments.calibrate,
                                          "Run the pictures as samples, and write the calibration "
                                          "file that -precision int8 needs")
                               ->type_name("FILE")
                               ->check(infer::cli::NonEmpty)
                               ->excludes("--gpu", "--precision", "--reference", "--json");
  infer::cli::AddMaxErrorFlag(app, arguments.max_error)->needs(calibrate);
}

void DeclareFitting(CLI::App& app, Arguments& arguments) {
  Overrides& given = arguments.given;
  DeclareGeometry(app, given);
  AddText(app, "--labels", "FILE",
          "The class names: one on each line, or a JSON or Python list or dictionary",
          [&given](const std::string& file) { given.labels_file = file; })
      ->check(infer::cli::NonEmpty);
  app.add_option(
         "--encoding", given.encoding,
         "The text encoding of label and list files, such as gbk. `iconv -l` prints the names")
      ->type_name("NAME")
      ->check(infer::cli::NonEmpty)
      ->check(KnownEncoding);
  app.add_option("--batch", given.batch_size, "Run at most this many pictures at once")
      ->type_name("N")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
}

CLI::Option* AddOutputFlag(CLI::App& app, const std::string& flag, std::string& path,
                           const std::string& help) {
  return app.add_option(flag, path, help + ". For several pictures, give a folder")
      ->type_name("FILE|DIR")
      ->check(infer::cli::NonEmpty)
      ->excludes("--calibrate");
}

void AddNumberFlag(CLI::App& app, const std::string& flag, std::optional<float>& number, float low,
                   float high, const std::string& help) {
  AddText(app, flag, "X", help, [=, &number](const std::string& text) {
    const std::vector<float> numbers = infer::cli::ParseList<float>(text);
    if (numbers.size() != 1 || numbers[0] < low || numbers[0] > high)
      throw CLI::ValidationError(flag,
                                 fmt::format("expected a number from {:g} to {:g}", low, high));
    number = numbers[0];
  });
}

void SetExamples(CLI::App& app, const std::vector<std::string>& examples) {
  app.footer(fmt::format(
      "These files are used if they are in MODEL's folder, unless a flag overrides them:\n"
      "  labels.txt or synset_words.txt, mean.binaryproto or mean.npy, preprocess.prototxt\n\n"
      "Presets:\n  {}\n\nExamples:\n  {}",
      fmt::join(infer::PresetNames(), " "), fmt::join(examples, "\n  ")));
}

}  // namespace pictures
