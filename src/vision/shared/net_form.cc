#include "src/vision/shared/net_form.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "infer/error.hpp"

namespace infer::vision {
namespace {

void CheckInput(const Net& net) {
  if (net.input_blobs().empty()) throw Error("the network has no input");
  const Blob& input = *net.input_blobs()[0];
  if (input.num_axes() != 4 || input.count() == 0 ||
      (input.channels() != 1 && input.channels() != 3)) {
    throw Error(fmt::format(
        "input \"{}\" has the shape {}, but pictures need number, 1 or 3 channels, height, width",
        net.input_names()[0], input.shape_string()));
  }
}

/// The last layer that holds scores against the label, or null.
const Layer* FindJudge(const Net& net) {
  const Layer* judge = nullptr;
  for (const Layer* layer : net.layers()) {
    if (layer->type() == "SoftmaxWithLoss" || layer->type() == "Accuracy") judge = layer;
  }
  return judge;
}

/// The name that the prototxt has for a top of one of the Splits that Caffe inserts.
std::string BeforeSplit(const Net& net, const std::string& blob) {
  const std::string split = blob.substr(0, blob.rfind('_'));
  const bool inserted = split.ends_with("_split") && net.has_layer(split);
  return inserted ? net.layer_by_name(split)->bottom_names()[0] : blob;
}

std::string OnlyOutput(const Net& net) {
  if (net.output_names().size() != 1) {
    throw Error(
        fmt::format("the network has the outputs {}; name the blob to read", net.output_names()));
  }
  return net.output_names()[0];
}

/// A DetectionOutput's one empty row would otherwise pass for seven scores. An empty `blob` stands
/// for every output.
void RejectDetector(const Net& net, const std::string& blob) {
  const std::vector<std::string> read = blob.empty() ? net.output_names() : std::vector{blob};
  for (const Layer* layer : net.layers()) {
    if (!layer->type().ends_with("DetectionOutput") ||
        std::ranges::find_first_of(layer->top_names(), read) == layer->top_names().end()) {
      continue;
    }
    throw Error(fmt::format(
        R"(this is a detector, whose layer "{}" ({}) gives boxes; use the program `detect`)",
        layer->name(), layer->type()));
  }
}

bool TryBatch(Net& net, int batch) {
  Blob& input = *net.input_blobs()[0];
  try {
    input.Reshape(batch, input.channels(), input.height(), input.width());
    net.Reshape();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Nothing here could feed a second input, but a data layer's labels follow the batch unaided.
void CheckOtherInputs(Net& net) {
  const std::span others = std::span(net.input_blobs()).subspan(1);
  if (others.empty()) return;
  for (const int batch : {2, 1}) {
    TryBatch(net, batch);
    if (!std::ranges::all_of(others, [&](const Blob* blob) { return HasRows(*blob, batch); })) {
      throw Error(fmt::format("a classifier has one input, but this network has {}: {}",
                              net.input_blobs().size(), net.input_names()));
    }
  }
}

/// The shape of one picture's share of each blob, if every blob has a row for each picture. Inner
/// blobs count too: a Reshape can merge the rows for a Softmax, and another part them again.
/// Other outputs than `scores`, such as losses, do not count: nothing depends on them.
std::optional<std::vector<Shape>> RowShapes(Net& net, int batch, const std::string& scores) {
  if (!TryBatch(net, batch)) return std::nullopt;
  std::vector<Shape> shapes;
  for (const std::string& name : net.blob_names()) {
    if (name != scores && std::ranges::count(net.output_names(), name) > 0) continue;
    const Blob& blob = *net.blob_by_name(name);
    if (!HasRows(blob, batch)) return std::nullopt;
    shapes.emplace_back(blob.shape().begin() + 1, blob.shape().end());
  }
  return shapes;
}

/// Leaves the network reshaped to the batch size that it returns, or to 1 if it returns 0.
int FindFixedBatch(Net& net, int declared, const std::string& scores) {
  if (const auto pair = RowShapes(net, 2, scores); pair && pair == RowShapes(net, 1, scores))
    return 0;
  if (TryBatch(net, declared) && HasRows(*net.blob_by_name(scores), declared)) return declared;
  if (TryBatch(net, 1)) return 1;
  throw Error(fmt::format(
      "the network takes only {} pictures at once, and blob \"{}\" has no row for each of them",
      declared, scores));
}

}  // namespace

bool HasRows(const Blob& blob, int rows) { return blob.num_axes() > 0 && blob.shape(0) == rows; }

NetForm FindForm(Net& net, const ClassifierOptions& options) {
  CheckInput(net);
  NetForm form{.input = net.input_blobs()[0]->shape(), .scores = options.blob};
  if (!options.features_only) RejectDetector(net, options.blob);
  CheckOtherInputs(net);
  if (form.scores.empty()) {
    const Layer* judge = FindJudge(net);
    form.scores = judge != nullptr ? BeforeSplit(net, judge->bottom_names()[0]) : OnlyOutput(net);
    if (judge != nullptr) form.judge = judge->name();
  }
  const Blob& scores = *net.blob_by_name(form.scores);
  form.fixed_batch = FindFixedBatch(net, form.input[0], form.scores);
  if (options.features_only) return form;

  form.classes = scores.count() / std::max(form.fixed_batch, 1);
  // All classes lie along one axis, unless this is a map or a list of boxes.
  const auto axes = scores.shape().begin() + (form.fixed_batch > 1 ? 1 : 0);
  if (form.classes == 0 ||
      std::count_if(axes, scores.shape().end(), [](int n) { return n > 1; }) > 1) {
    const bool boxes = scores.num_axes() == 4 && scores.count(0, 2) == 1 && scores.width() == 7;
    throw Error(
        fmt::format(R"(blob "{}" has the shape {}, which is not one score for each class; {})",
                    form.scores, scores.shape_string(),
                    boxes ? "for a detector, use the program `detect`" : "is this a classifier?"));
  }
  return form;
}

}  // namespace infer::vision
