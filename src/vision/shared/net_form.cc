#include "src/vision/shared/net_form.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "infer/error.hpp"
#include "src/vision/shared/advice.hpp"

namespace infer::vision {
namespace {

/// The shape of one picture's share of each blob, if every blob has a row for each picture. Inner
/// blobs count too: a Reshape can merge the rows for a Softmax, and another part them again.
/// Other outputs than `read`, such as losses, do not count: nothing depends on them.
std::optional<std::vector<Shape>> RowShapes(Net& net, int batch, const std::string& read) {
  if (!TryBatch(net, batch)) return std::nullopt;
  std::vector<Shape> shapes;
  for (const std::string& name : net.blob_names()) {
    if (name != read && std::ranges::count(net.output_names(), name) > 0) continue;
    const Blob& blob = *net.blob_by_name(name);
    if (!HasRows(blob, batch)) return std::nullopt;
    shapes.emplace_back(blob.shape().begin() + 1, blob.shape().end());
  }
  return shapes;
}

/// The index of the last layer for which `matches` holds.
template <class Predicate>
std::optional<std::size_t> FindLast(const Net& net, const Predicate& matches) {
  for (std::size_t i = net.layers().size(); i-- > 0;) {
    if (matches(*net.layers()[i])) return i;
  }
  return std::nullopt;
}

}  // namespace

const Blob& PictureInput(const Net& net) {
  if (net.input_blobs().empty()) throw Error("the network has no input");
  const Blob& input = *net.input_blobs()[0];
  if (input.num_axes() != 4 || input.count() == 0 ||
      (input.channels() != 1 && input.channels() != 3)) {
    throw Error(fmt::format(
        "input \"{}\" has the shape {}, but pictures need number, 1 or 3 channels, height, width",
        net.input_names()[0], input.shape_string()));
  }
  return input;
}

void RequireOneInput(Net& net) {
  const std::span others = std::span(net.input_blobs()).subspan(1);
  if (others.empty()) return;
  for (const int batch : {2, 1}) {
    TryBatch(net, batch);
    if (!std::ranges::all_of(others, [&](const Blob* blob) { return HasRows(*blob, batch); })) {
      throw Error(fmt::format("pictures fill only one input, but this network has {}: {}{}",
                              net.input_blobs().size(), net.input_names(),
                              FindProposal(net) ? Advice(net, "") : ""));
    }
  }
}

std::vector<std::string> ResultBlobs(const Net& net, const std::string& blob) {
  if (!blob.empty()) {
    try {
      net.blob_by_name(blob);  // Its error has the names that come close.
    } catch (const Error& error) {
      throw Error(fmt::format("name a blob that the network has: {}", error.what()));
    }
    return {blob};
  }
  std::vector<std::string> results = net.output_names();
  std::erase_if(results, [&](const std::string& name) {
    const Layer& layer = *net.layers()[WriterOf(net, name)];
    return layer.traits().role == Role::kLoss || layer.type() == "Accuracy";
  });
  return results.empty() ? net.output_names() : results;
}

std::string OnlyResultBlob(const Net& net, const std::string& blob) {
  const std::vector<std::string> results = ResultBlobs(net, blob);
  if (results.size() == 1) return results[0];
  throw Error(fmt::format("the network has the outputs {}; name a blob to read{}", results,
                          Advice(net, blob)));
}

std::size_t WriterOf(const Net& net, const std::string& blob) {
  const std::string name = BeforeSplit(net, blob);
  const auto writes = [&](const Layer& layer) {
    return std::ranges::count(layer.top_names(), name) > 0;
  };
  return FindLast(net, writes).value_or(0);
}

std::string BeforeSplit(const Net& net, const std::string& blob) {
  const std::string split = blob.substr(0, blob.rfind('_'));
  const bool inserted = split.ends_with("_split") && net.has_layer(split);
  return inserted ? net.layer_by_name(split)->bottom_names()[0] : blob;
}

bool IsDetectionOutput(const Layer& layer) { return layer.type().ends_with("DetectionOutput"); }

bool IsDetectionList(const Blob& blob) {
  return blob.num_axes() == 4 && blob.count(0, 2) == 1 && blob.width() == 7;
}

std::optional<std::size_t> FindProposal(const Net& net) {
  // py-faster-rcnn's is a Python layer. It reads the second input, which gives the picture's size.
  return FindLast(net, [&](const Layer& layer) {
    return (layer.type() == "Proposal" || layer.type() == "Python") &&
           layer.bottom_names().size() == 3 && net.input_names().size() == 2 &&
           BeforeSplit(net, layer.bottom_names()[2]) == net.input_names()[1];
  });
}

bool HasRows(const Blob& blob, int rows) { return blob.num_axes() > 0 && blob.shape(0) == rows; }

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

int FindFixedBatch(Net& net, int declared, const std::string& blob) {
  if (const auto pair = RowShapes(net, 2, blob); pair && pair == RowShapes(net, 1, blob)) return 0;
  if (TryBatch(net, declared) && HasRows(*net.blob_by_name(blob), declared)) return declared;
  if (TryBatch(net, 1)) return 1;
  throw Error(fmt::format(
      "the network takes only {} pictures at once, and blob \"{}\" has no row for each of them",
      declared, blob));
}

}  // namespace infer::vision
