#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>
#include <system_error>

#include "infer/classifier_options.hpp"
#include "infer/io.hpp"
#include "infer/params.hpp"

namespace infer {
namespace {

namespace fs = std::filesystem;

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

Preprocessing ReadPreprocessing(const fs::path& file) {
  const Params settings = ReadParams(file);
  Preprocessing result{
      .channel_order = settings.choice("channel_order", {"BGR", "RGB"}, ChannelOrder::kBgr),
      .resize = settings.list<int>("resize"),
      .interpolation =
          settings.choice("interpolation", {"LINEAR", "CUBIC", "AREA"}, Interpolation::kLinear),
      .mean = PerChannel(settings, "mean"),
      .scale = PerChannel(settings, "scale"),
  };
  if (result.resize.size() > 2 || std::ranges::any_of(result.resize, [](int n) { return n < 1; })) {
    settings.Fail("resize", "\"resize\" is a shorter side or [height, width], each at least 1");
  }
  settings.RejectUnread();
  return result;
}

}  // namespace

ClassifierOptions ReadSidecars(const fs::path& model, std::vector<fs::path>* found) {
  const auto first_of = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      fs::path file = model.parent_path() / name;
      // A broken link counts, so that it is reported rather than passed over.
      std::error_code ignored;
      if (!fs::exists(fs::symlink_status(file, ignored))) continue;
      if (found != nullptr) found->push_back(file);
      return file;
    }
    return fs::path();
  };

  ClassifierOptions options;
  if (const fs::path file = first_of({"preprocess.prototxt"}); !file.empty()) {
    options.preprocessing = ReadPreprocessing(file);
  }
  options.preprocessing.mean_file = first_of({"mean.binaryproto", "mean.npy"});
  options.labels_file = first_of({"labels.txt", "synset_words.txt"});
  return options;
}

}  // namespace infer
