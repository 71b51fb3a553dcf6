#include "caffe/detail/net_core.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <glog/logging.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "infer/error.hpp"
#include "infer/net.hpp"

namespace infer::adapter {
namespace {

/// Says which file a message came from, as the Net that reads it from memory cannot.
template <class Action>
decltype(auto) FromFile(const std::string& file, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (file.empty()) throw;
    throw Error(fmt::format("{}: {}", file, error.what()));
  }
}

}  // namespace

/// The Nets that one Net has shared weights with, in either direction.
class NetCore::Sharers {
 public:
  explicit Sharers(std::shared_ptr<Net> net) : net_(std::move(net)) {}

  void Add(std::weak_ptr<Sharers> other) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(others_, [](const auto& known) { return known.expired(); });
    others_.push_back(std::move(other));
  }

  /// Gives this Net's weights to the others, and so on to theirs.
  void Spread(std::vector<const Sharers*>& reached) {
    reached.push_back(this);
    for (const std::shared_ptr<Sharers>& other : Others()) {
      if (std::ranges::count(reached, other.get()) > 0) continue;
      other->net_->ShareTrainedLayersWith(*net_);
      other->Spread(reached);
    }
  }

  void WarnOfWrite() {
    if (warned_ || Others().empty()) return;
    warned_ = true;
    LOG(WARNING) << "A weight is about to be written in a Net that shares its weights. Unlike in "
                    "Caffe, the other Nets will not see that: call ShareTrainedLayersWith again.";
  }

 private:
  std::vector<std::shared_ptr<Sharers>> Others() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<Sharers>> alive;
    for (const std::weak_ptr<Sharers>& known : others_) {
      if (auto other = known.lock()) alive.push_back(std::move(other));
    }
    return alive;
  }

  std::shared_ptr<Net> net_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Sharers>> others_;
  bool warned_ = false;
};

NetOptions NetCore::OptionsFor(const NetState& state) {
  if (state.phase_ != caffe::TEST)
    throw Error("infer leaves out the TRAIN phase, as it does not train; use TEST");
  return {.level = state.has_level_ ? std::optional(state.level_) : std::nullopt,
          .stages = state.stages_,
          .use_fillers = true};
}

Net NetCore::Open(const NetParameter& message) {
  const NetOptions options = OptionsFor(message.state_);
  if (message.snapshot_) return message.snapshot_->Clone();
  return FromFile(message.file_, [&] {
    if (message.prototxt_.empty())
      throw Error("infer makes a Net from a prototxt, and leaves out making one from a caffemodel");
    return Net::FromMemory(message.prototxt_, {}, options);
  });
}

NetCore::NetCore(const std::string& file, const NetState& state)
    : NetCore(Net(file, OptionsFor(state))) {}

NetCore::NetCore(const NetParameter& message) : NetCore(Open(message)) {}

NetCore::NetCore(Net net)
    : net_(std::make_shared<Net>(std::move(net))), sharers_(std::make_shared<Sharers>(net_)) {
  for (const std::string& name : blob_names()) {
    const std::shared_ptr<Blob> blob(net_, net_->blob_by_name(name));
    parts_.blobs.push_back(std::make_shared<BlobCore>(blob));
  }
  AddLayers();
  for (const std::string& warning : net_->warnings()) LOG(WARNING) << warning;
}

NetCore::~NetCore() = default;

void NetCore::AddLayers() {
  std::map<std::string_view, int> index_of;
  for (const std::string& name : blob_names()) index_of.emplace(name, index_of.size());
  const auto indices = [&](const std::vector<std::string>& names) {
    std::vector<int> found(names.size());
    std::ranges::transform(names, found.begin(), [&](const auto& name) { return index_of[name]; });
    return found;
  };
  parts_.outputs = indices(net_->output_names());

  const std::vector<std::string>& inputs = net_->input_names();
  for (const Layer* layer : net_->layers()) {
    LayerParts& parts = parts_.layers.emplace_back(LayerParts{{layer->name(), layer->type()},
                                                              indices(layer->bottom_names()),
                                                              indices(layer->top_names()),
                                                              {},
                                                              nullptr,
                                                              false});
    for (Blob* weight : layer->blobs()) {
      parts.weights.push_back(std::make_shared<BlobCore>(
          std::shared_ptr<Blob>(net_, weight), [sharers = sharers_] { sharers->WarnOfWrite(); }));
    }
    if (!parts.bottoms.empty() || parts.tops.empty()) continue;
    const auto input = std::ranges::find(inputs, layer->top_names()[0]);
    if (layer->type() == "Input") {
      parts_.inputs.insert(parts_.inputs.end(), parts.tops.begin(), parts.tops.end());
    } else if (layer->type() == "MemoryData") {
      std::vector<std::shared_ptr<BlobCore>> tops(parts.tops.size());
      std::ranges::transform(parts.tops, tops.begin(), [&](int top) { return parts_.blobs[top]; });
      parts.feeder = std::make_shared<Feeder>(layer->name(), std::move(tops),
                                              net_->input_transform(input - inputs.begin()));
    } else {
      parts.reads_source = input != inputs.end();
    }
  }
}

const std::string& NetCore::name() const { return net_->name(); }
const std::vector<std::string>& NetCore::blob_names() const { return net_->blob_names(); }

void NetCore::Load(const std::string& file) {
  net_->CopyTrainedLayersFrom(file);
  AfterLoad();
}

void NetCore::Load(const NetParameter& message) {
  if (message.snapshot_) {
    net_->ShareTrainedLayersWith(*message.snapshot_);
  } else {
    FromFile(message.file_, [&] {
      if (message.caffemodel_.empty()) throw Error("this NetParameter holds no weights");
      net_->CopyTrainedLayersFrom(std::as_bytes(std::span(message.caffemodel_)));
    });
  }
  AfterLoad();
}

void NetCore::AfterLoad() {
  for (const LayerParts& layer : parts_.layers) {
    for (const std::shared_ptr<BlobCore>& weight : layer.weights) weight->CopyOut();
  }
  std::vector<const Sharers*> reached;
  sharers_->Spread(reached);
}

void NetCore::ShareWeightsOf(const NetCore& source) {
  if (&source == this) return;
  net_->ShareTrainedLayersWith(*source.net_);
  sharers_->Add(source.sharers_);
  source.sharers_->Add(sharers_);
}

void NetCore::ToProto(NetParameter* message) const {
  CopyWeightsIn();
  *message = {};
  message->snapshot_ = std::make_shared<const Net>(net_->Clone());
}

void NetCore::CopyWeightsIn() const {
  for (const LayerParts& layer : parts_.layers) {
    for (const std::shared_ptr<BlobCore>& weight : layer.weights) weight->CopyIn();
  }
}

void NetCore::Reshape() { net_->Reshape(); }

float NetCore::ForwardFromTo(int start, int end) {
  const bool exists = start >= 0 && start <= end && end < std::ssize(parts_.layers);
  const auto layers =
      exists ? std::span(parts_.layers).subspan(start, end - start + 1) : std::span<LayerParts>();
  for (const LayerParts& layer : layers) {
    if (layer.feeder) layer.feeder->Feed();
    if (!layer.reads_source) continue;
    throw Error(fmt::format(
        R"(layer "{}" ({}): infer leaves out reading databases and lists of files. Write to the )"
        "layer's tops, and call ForwardFrom with the layer after it.",
        layer.parameter.name(), layer.parameter.type()));
  }
  for (const std::shared_ptr<BlobCore>& blob : parts_.blobs) blob->CopyIn();
  CopyWeightsIn();
  WarnOfMissingWeights();
  net_->ForwardFromTo(start, end);
  for (const LayerParts& layer : layers) {
    if (layer.parameter.type() == "Input") continue;
    for (const int top : layer.tops) parts_.blobs[top]->CopyOut();
  }
  return net_->loss();
}

void NetCore::WarnOfMissingWeights() {
  if (std::exchange(warned_, true)) return;
  const std::vector<std::string> missing = net_->layers_without_weights();
  LOG_IF(WARNING, !missing.empty())
      << fmt::format(R"(No weights were loaded for "{}". As in Caffe, they come from the fillers.)",
                     fmt::join(missing, R"(", ")"));
}

void NetCore::RefuseBackward() {
  throw Error("infer leaves out the backward pass, as it does not train");
}

}  // namespace infer::adapter
