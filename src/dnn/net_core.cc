#include "infer/dnn/detail/net_core.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/printable.hpp"
#include "src/core/stopwatch.hpp"
#include "src/dnn/detections.hpp"
#include "src/dnn/flops.hpp"
#include "src/dnn/net_state.hpp"

namespace infer::dnn_detail {
namespace {

// OpenCV's numbers for its targets.
constexpr int kTargetCpu = 0;
constexpr int kTargetCuda = 6;
constexpr int kTargetCudaFp16 = 7;
constexpr int kTargetCpuFp16 = 10;

/// For the scope of a call that changes the Net. The program's own code may run meanwhile, in a
/// custom layer or a signal handler, and must not start another.
class ExclusiveCall {
 public:
  explicit ExclusiveCall(NetState& state) : busy_(state.busy) {
    if (std::exchange(busy_, true)) {
      throw Error(
          "a layer cannot use the Net that it is part of, nor can a signal handler during its "
          "forward");
    }
  }
  ExclusiveCall(const ExclusiveCall&) = delete;
  ExclusiveCall& operator=(const ExclusiveCall&) = delete;
  ~ExclusiveCall() { busy_ = false; }

 private:
  bool& busy_;
};

int IndexIn(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? static_cast<int>(found - names.begin()) : -1;
}

/// The first result of a layer, or all of them. Throws if it has none.
std::span<const std::string> ResultsOf(const Graph& graph, int id, bool all) {
  const std::span results = graph.results(id);
  if (id == Graph::kInputs || results.empty())
    throw Error(fmt::format(R"(layer "{}" computes no result)", graph.names()[id]));
  return all ? results : results.first(1);
}

ArrayView ViewOfResult(NetState& state, const Net& net, int id, const std::string& name) {
  const Blob& blob = *net.blob_by_name(name);
  const format::LayerSpec& node = state.graph.nodes()[state.graph.node_of(id)];
  if (node.type != "DetectionOutput") return {blob.shape(), blob.cpu_data()};
  const Array& rows = state.converted_results.emplace_back(
      internal::At(node.location, [&] { return SortAndPadDetections(net, node, blob); }));
  return {rows.shape, rows.values.data()};
}

}  // namespace

Prototxt FindPrototxt(const std::string& model, const std::string& config,
                      const std::string& framework) {
  if (model.ends_with(".prototxt") || config.ends_with(".caffemodel")) return Prototxt::kModel;
  const bool named = std::ranges::equal(framework, std::string_view("caffe"), {},
                                        [](unsigned char letter) { return std::tolower(letter); });
  return named || model.ends_with(".caffemodel") || config.ends_with(".prototxt")
             ? Prototxt::kConfig
             : Prototxt::kNeither;
}

NetState& StateOf(const NetCore& net) { return *net.state_; }

NetCore::NetCore(const Source& prototxt, const Source& caffemodel,
                 std::shared_ptr<const CustomTypes> custom_types)
    : state_(std::make_unique<NetState>(prototxt, caffemodel, std::move(custom_types))) {}

NetCore::~NetCore() = default;

const std::vector<std::string>& NetCore::layer_names() const { return state_->graph.names(); }
const std::vector<std::string>& NetCore::layer_types() const { return state_->graph.types(); }

int NetCore::FindLayer(const std::string& name) const { return IndexIn(layer_names(), name); }

int NetCore::RequireLayer(const std::string& name) const {
  if (const int id = FindLayer(name); id >= 0) return id;
  throw Error(internal::Printable(
      fmt::format(R"(the net has no layer "{}" among those that getLayerNames lists{})", name,
                  internal::DidYouMean(name, layer_names()))));
}

int NetCore::RequireLayer(int id) const {
  if (id >= 0 && id <= state_->graph.last_id()) return id;
  throw Error(
      fmt::format("the net has no layer {}; its ids go up to {}", id, state_->graph.last_id()));
}

std::vector<std::string> NetCore::DistinctTypes() const {
  const std::set types(layer_types().begin(), layer_types().end());
  return {types.begin(), types.end()};
}

std::vector<int> NetCore::UnreadLayers() const { return state_->graph.Unread(); }

int NetCore::OutputIndex(int id, const std::string& name) const {
  return RequireLayer(id) == Graph::kInputs ? IndexIn(state_->graph.inputs(), name) : 0;
}

std::vector<Array> NetCore::Weights(int id) const {
  if (RequireLayer(id) == Graph::kInputs) return {};
  return state_->weights.Of(state_->graph.node_of(id));
}

void NetCore::SetWeights(int id, std::vector<Array> weights) {
  const ExclusiveCall call(*state_);
  if (RequireLayer(id) == Graph::kInputs) throw Error("layer 0 is the inputs, and has no weights");
  state_->weights.Set(state_->graph.node_of(id), std::move(weights));
  state_->subnets.clear();
}

void NetCore::SetTarget(int target) {
  const ExclusiveCall call(*state_);
  const bool on_gpu = target == kTargetCuda || target == kTargetCudaFp16;
  if (!on_gpu && target != kTargetCpu && target != kTargetCpuFp16) {
    state_->warnings.push_back(
        fmt::format("infer has no target {}, only CUDA and the CPU; running on the CPU", target));
  }
  const Precision precision = target == kTargetCudaFp16 ? Precision::kFp16 : Precision::kFp32;
  NetOptions& options = state_->options;
  if (on_gpu == options.device.has_value() && precision == options.precision) return;
  options.device = on_gpu ? std::optional(Device::Gpu(0)) : std::nullopt;
  options.precision = precision;
  state_->subnets.clear();
}

void NetCore::SetInput(const std::string& name, const ArrayView& blob,
                       const std::vector<double>& mean, const std::vector<double>& scale) {
  const ExclusiveCall call(*state_);
  const std::vector<std::string>& inputs = state_->graph.inputs();
  const std::string& input = name.empty() && !inputs.empty() ? inputs[0] : name;
  if (IndexIn(inputs, input) < 0)
    throw Error(fmt::format(R"("{}" is not an input; the inputs are {})", input, NameList(inputs)));
  state_->inputs.Set(input, blob, mean, scale, state_->last_run());
}

std::vector<std::vector<ArrayView>> NetCore::Forward(const std::vector<std::string>& layers,
                                                     bool all_results, int most_threads,
                                                     const std::function<void()>& check) {
  const ExclusiveCall call(*state_);
  const internal::Stopwatch watch;
  const Graph& graph = state_->graph;
  std::vector<int> ids;
  ids.reserve(layers.size());
  for (const std::string& name : layers)
    ids.push_back(name.empty() ? graph.last_id() : RequireLayer(name));
  if (ids.empty()) ids.push_back(graph.last_id());
  BlobNames wanted;
  for (const int id : ids) {
    for (const std::string& blob : ResultsOf(graph, id, all_results)) wanted.insert(blob);
  }

  const std::shared_ptr<Subnet>& subnet = state_->Use(wanted);
  Net& net = subnet->net;
  const int threads = std::clamp(most_threads, 1, subnet->own_threads);
  if (threads != net.threads()) net.set_threads(threads);
  state_->inputs.MoveInto(subnet);
  const auto never_cancelled = [&] {
    check();
    return false;
  };
  net.ForwardUnlessCancelled(check ? never_cancelled : std::function<bool()>());

  state_->converted_results.clear();
  std::vector<std::vector<ArrayView>> results;
  for (const int id : ids) {
    std::vector<ArrayView>& views = results.emplace_back();
    for (const std::string& blob : ResultsOf(graph, id, all_results))
      views.push_back(ViewOfResult(*state_, net, id, blob));
  }
  state_->seconds = watch.seconds();
  return results;
}

double NetCore::Profile(std::vector<double>& layer_seconds) {
  const ExclusiveCall call(*state_);
  const std::shared_ptr<Subnet> subnet = state_->last_run();
  if (!subnet) {
    layer_seconds.assign(state_->graph.last_id(), 0);
    return 0;
  }
  const std::map<std::string, Shape> shapes = state_->inputs.shapes();
  if (state_->timed_subnet.lock() != subnet || state_->timed_shapes != shapes) {
    state_->shares = subnet->TimeShares(state_->graph);
    state_->timed_subnet = subnet;
    state_->timed_shapes = shapes;
  }
  layer_seconds = state_->shares;
  for (double& share : layer_seconds) share *= state_->seconds;
  return state_->seconds;
}

std::int64_t NetCore::Flops(int id, const std::vector<Shape>& input_shapes) {
  const ExclusiveCall call(*state_);
  const Graph& graph = state_->graph;
  const int last = id == -1 ? graph.last_id() : RequireLayer(id);
  std::set<std::size_t> nodes;
  BlobNames wanted;
  for (int each = std::max(id, 1); each <= last; ++each) {
    nodes.insert(graph.node_of(each));
    wanted.insert(graph.results(each).begin(), graph.results(each).end());
  }
  if (wanted.empty()) return 0;
  NetOptions options;
  for (std::size_t i = 0; i < std::min(input_shapes.size(), graph.inputs().size()); ++i)
    options.input_shapes[graph.inputs()[i]] = input_shapes[i];
  const Subnet subnet =
      Subnet::Build(graph, state_->weights, *state_->custom_types, wanted, std::move(options));
  std::int64_t flops = 0;
  for (const std::size_t node : nodes) {
    if (const Layer* layer = subnet.Find(graph.nodes()[node]))
      flops += CountFlops(subnet.net, *layer, graph.nodes()[node].NewParams());
  }
  return flops;
}

std::vector<std::string> NetCore::TakeWarnings() { return std::exchange(state_->warnings, {}); }

}  // namespace infer::dnn_detail
