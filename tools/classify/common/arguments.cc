#include "tools/classify/common/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>

#include "src/format/text.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/number_list.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

/// One number or `several`. Anything else is wrong usage.
template <class T>
std::vector<T> RequireList(const std::string& flag, const std::string& text, std::size_t several) {
  std::vector<T> numbers = infer::cli::ParseList<T>(text);
  if (numbers.size() == 1 || numbers.size() == several) return numbers;
  throw CLI::ValidationError(
      flag, fmt::format("expected one {}number, or {} with commas between them, but got \"{}\"",
                        std::integral<T> ? "whole " : "", several, text));
}

std::string KnownEncoding(const std::string& name) {
  if (infer::format::IsEncoding(name)) return "";
  return fmt::format(R"("{}" is unknown; `iconv -l` lists the names)", name);
}

void DeclarePreprocessing(CLI::App& app, Arguments& arguments) {
  infer::Preprocessing& given = arguments.given.preprocessing;
  const auto add = [&app](const char* flag, const char* form, const char* help,
                          const std::function<void(const std::string&)>& take) {
    app.add_option_function<std::string>(flag, take, help)->type_name(form);
  };
  add("--mean", "FILE|B,G,R", "Subtract a .binaryproto or .npy file's averages, or 1 or 3 numbers",
      [&given](const std::string& text) {
        if (text.find_first_not_of("0123456789+-.,; ") == std::string::npos ||
            !infer::cli::ParseList<float>(text).empty()) {
          given.mean = RequireList<float>("--mean", text, 3);
        } else {
          given.mean_file = text;
        }
      });
  add("--scale", "S", "Then multiply by 1 or 3 numbers; pixels start as 0..255",
      [&given](const std::string& text) { given.scale = RequireList<float>("--scale", text, 3); });
  add("--resize", "N|H,W", "Scale to a shorter side or a size, then crop the centre",
      [&given](const std::string& text) {
        given.resize = RequireList<int>("--resize", text, 2);
        if (std::ranges::min(given.resize) < 1) {
          throw CLI::ValidationError("--resize", "a side must be at least 1, but got " + text);
        }
      });

  const auto add_order = [&](const char* flag, infer::ChannelOrder order, const char* help) {
    return app.add_flag_callback(
        flag, [&arguments, order] { arguments.channel_order = order; }, help);
  };
  CLI::Option* rgb = add_order("--rgb", infer::ChannelOrder::kRgb,
                               "The network takes R,G,B; so do -mean and -scale");
  add_order("--bgr", infer::ChannelOrder::kBgr, "The network takes B,G,R (the default)")
      ->excludes(rgb);
}

}  // namespace

void DeclareArguments(CLI::App& app, Arguments& arguments) {
  app.add_option("MODEL", arguments.model, "The prototxt")->required()->type_name("");
  app.add_option("WEIGHTS", arguments.weights, "The .caffemodel")->required()->type_name("");
  app.add_option("IMAGE", arguments.pictures, "Pictures, or folders of them")->type_name("");
  app.add_flag("--recursive", arguments.recursive, "Take the pictures in subfolders too");
  app.add_option_function<std::string>(
         "--labels", [&arguments](const std::string& file) { arguments.given.labels_file = file; },
         "The classes' names: one a line, JSON or Python")
      ->type_name("FILE")
      ->check(infer::cli::NonEmpty);
  app.add_option("--encoding", arguments.encoding,
                 "Of labels and lists, such as gbk (see iconv -l)")
      ->type_name("NAME")
      ->check(infer::cli::NonEmpty)
      ->check(KnownEncoding);
  DeclarePreprocessing(app, arguments);
  infer::cli::AddShapeFlag(app, arguments.net);
  app.add_flag("--no-sidecars", arguments.no_sidecars, "Ignore the files beside MODEL");
  app.add_flag("--json", arguments.json, "Print JSON");
  app.add_option("--blob", arguments.given.blob, "The blob to read (default: the output)")
      ->type_name("NAME")
      ->check(infer::cli::NonEmpty);
  infer::cli::AddNetFlags(app, arguments.net, &arguments.gpus);
  CLI::Option* calibrate = app.add_option("--calibrate", arguments.calibrate,
                                          "Write the file that int8 needs, from these pictures")
                               ->type_name("FILE")
                               ->check(infer::cli::NonEmpty)
                               ->excludes("--gpu", "--precision", "--reference", "--json");
  infer::cli::AddMaxErrorFlag(app, arguments.max_error)->needs(calibrate);
  app.footer(
      "These files are used if they lie beside MODEL, unless a flag overrides them:\n"
      "  labels.txt or synset_words.txt, mean.binaryproto or mean.npy, preprocess.prototxt");
}

infer::ClassifierOptions ChooseOptions(const Arguments& arguments,
                                       std::vector<fs::path>& sidecars) {
  infer::ClassifierOptions options;
  if (!arguments.no_sidecars) options = infer::ReadSidecars(arguments.model, &sidecars);
  options.blob = arguments.given.blob;
  options.batch_size = arguments.given.batch_size;
  options.features_only = arguments.given.features_only;
  if (!arguments.given.labels_file.empty()) {
    std::erase(sidecars, options.labels_file);
    options.labels_file = arguments.given.labels_file;
  }

  const infer::Preprocessing& given = arguments.given.preprocessing;
  infer::Preprocessing& chosen = options.preprocessing;
  if (!given.mean.empty() || !given.mean_file.empty()) {
    std::erase(sidecars, chosen.mean_file);
    chosen.mean = given.mean;
    chosen.mean_file = given.mean_file;
  }
  if (!given.scale.empty()) chosen.scale = given.scale;
  if (!given.resize.empty()) chosen.resize = given.resize;
  chosen.channel_order = arguments.channel_order.value_or(chosen.channel_order);
  return options;
}

}  // namespace classify
