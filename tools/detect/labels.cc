#include "tools/detect/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <regex>
#include <system_error>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/params.hpp"
#include "src/format/text.hpp"
#include "tools/classify/common/text_file.hpp"

namespace detect {
namespace {

/// The last DetectionOutput layer, SSD's or YOLO's, or the one that writes `blob` if that is given.
/// May be null.
const infer::Layer* FindDetectionOutput(const infer::Net& net, const std::string& blob) {
  for (const infer::Layer* layer : std::views::reverse(net.layers())) {
    if (layer->type().ends_with("DetectionOutput") &&
        (blob.empty() || layer->top_names().at(0) == blob))
      return layer;
  }
  return nullptr;
}

/// The layer's block of parameters. The Net does not keep it, so the prototxt is read again. It is
/// empty if that is a pipe.
infer::Params ParamsOf(const infer::Layer& layer, const std::filesystem::path& model) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(model, ignored)) return {};
  for (const infer::Params& block : infer::ReadParams(model).blocks("layer")) {
    if (block.find<std::string>("name") != layer.name()) continue;
    for (const char* name : {"detection_output_param", "yolo_detection_output_param",
                             "yolov3_detection_output_param"}) {
      if (block.has(name)) return block.block(name);
    }
  }
  return {};
}

/// With the background, or 0 if that cannot be told.
int CountClasses(const infer::Net& net, const infer::Layer& layer, const infer::Params& params) {
  if (layer.type() != "DetectionOutput") {  // YOLO has no background, but counts from 1.
    const int classes = params.get("num_classes", 0);
    return classes > 0 ? classes + 1 : 0;
  }
  // The layer takes a score for each class and each prior box.
  const infer::Blob& scores = *net.blob_by_name(layer.bottom_names().at(1));
  const infer::Blob& priors = *net.blob_by_name(layer.bottom_names().at(2));
  return scores.count(1) / std::max(priors.count(2) / 4, 1);
}

bool NamesTheBackground(const std::string& label) {
  static const std::regex names(R"([\W\d_]*(background|none_of_the_above)[\W\d_]*)",
                                std::regex::icase);
  return label.size() < 64 && std::regex_match(label, names);
}

Labels ReadLabelMap(const classify::Program& program, const std::string& encoding) {
  const std::string file = program.labels_file();
  const auto [text, warning] =
      infer::format::DecodeText(classify::ReadTextFile(file), encoding, file);
  if (!warning.empty()) program.Warn(warning);
  const infer::Params map = infer::Params::Parse(text, file);
  Labels labels;
  for (const infer::Params& item : map.blocks("item")) {
    const int label = item.require<int>("label");
    labels[label] = item.get("display_name", item.get("name", std::to_string(label)));
  }
  map.RejectUnread();
  return labels;
}

/// A label map gives each name its class, so it may leave some out.
void CheckLabelMap(const Labels& labels, int classes, const classify::Program& program) {
  const std::string counts = program.LabelMismatch(labels.size(), classes);
  if (!labels.empty() && labels.rbegin()->first >= classes)
    throw infer::Error(fmt::format("{}, and no class {}", counts, labels.rbegin()->first));
  if (std::ssize(labels) < classes - 1) program.Warn(counts + "; the others show as their numbers");
}

}  // namespace

Labels ReadLabels(const classify::Program& program, const classify::Arguments& arguments) {
  const std::filesystem::path& file = program.labels_file();
  if (file.empty()) return {};
  const infer::Net& net = program.classifier().net();
  const infer::Layer* layer = FindDetectionOutput(net, arguments.given.blob);
  const infer::Params params =
      layer != nullptr ? ParamsOf(*layer, arguments.model) : infer::Params();
  const int classes = layer != nullptr ? CountClasses(net, *layer, params) : 0;
  if (file.extension() == ".prototxt") {
    Labels labels = ReadLabelMap(program, arguments.encoding);
    if (classes > 0) CheckLabelMap(labels, classes, program);
    return labels;
  }

  std::vector<std::string> names = program.ReadLabels();
  int left_out = -1;
  if (classes > 0 && classes != std::ssize(names)) {
    const std::string counts = program.LabelMismatch(names.size(), classes);
    if (classes == std::ssize(names) + 1 && std::ranges::none_of(names, NamesTheBackground))
      left_out = params.get("background_label_id", 0);
    if (left_out < 0 || left_out >= classes) throw infer::Error(counts);
    program.Warn(
        fmt::format("{}; they are taken to lack the background, class {}", counts, left_out));
  }
  Labels labels;
  int index = 0;
  for (std::string& name : names) {
    if (index == left_out) ++index;
    labels.emplace(index++, std::move(name));
  }
  return labels;
}

}  // namespace detect
