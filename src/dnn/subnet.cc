#include "src/dnn/subnet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "src/dnn/custom_layer.hpp"
#include "src/net/load.hpp"

namespace infer::dnn_detail {
namespace {

BlobNames InputsRead(const Graph& graph, std::span<const std::size_t> nodes, BlobNames read) {
  for (const std::size_t node : nodes)
    read.insert(graph.nodes()[node].bottoms.begin(), graph.nodes()[node].bottoms.end());
  std::erase_if(
      read, [&](const std::string& blob) { return std::ranges::count(graph.inputs(), blob) == 0; });
  return read;
}

/// The shapes of the inputs that `part` has. An Input layer may have further tops than are read.
std::map<std::string, Shape> ShapesFor(const format::Model& part, const BlobNames& read,
                                       const std::map<std::string, Shape>& given) {
  std::map<std::string, Shape> shapes;
  std::vector<std::string> unset;
  for (const format::LayerSpec& layer : part.layers) {
    if (layer.type != "Input") continue;
    for (const std::string& top : layer.tops) {
      if (!read.contains(top)) {
        shapes[top] = {1};
      } else if (given.contains(top)) {
        shapes[top] = given.at(top);
      } else {
        unset.push_back(top);
      }
    }
  }
  if (!unset.empty()) throw Error("setInput has not been called for " + NameList(unset));
  return shapes;
}

}  // namespace

Subnet Subnet::Build(const Graph& graph, const Weights& weights, const CustomTypes& custom_types,
                     const BlobNames& wanted, NetOptions options) {
  const std::vector<std::size_t> nodes = graph.NodesFor(wanted);
  BlobNames inputs = InputsRead(graph, nodes, wanted);
  format::Model part = graph.Part(nodes);
  options.input_shapes = ShapesFor(part, inputs, options.input_shapes);

  // A node is known by its block, as names may repeat and the engine inserts Splits.
  std::map<const internal::ParamsBlock*, std::size_t> custom;
  for (const std::size_t node : nodes) {
    if (custom_types.Has(graph.nodes()[node].type)) custom[graph.nodes()[node].block.get()] = node;
  }
  const auto find_factories = [&](const format::Model& model) {
    std::vector<LayerFactory> factories = internal::FindFactories(model);
    for (std::size_t i = 0; i < factories.size(); ++i) {
      const auto found = custom.find(model.layers[i].block.get());
      if (model.layers[i].inserted || found == custom.end()) continue;
      factories[i] = [&custom_types, &graph, &weights, node = found->second](const Params& params) {
        return MakeCustomLayer(custom_types, graph, weights, node, params);
      };
    }
    return factories;
  };
  Net net = internal::NewNet(std::move(part), options, weights.file(), find_factories);

  std::vector<std::string> strays = net.input_names();
  std::erase_if(strays, [&](const auto& name) { return options.input_shapes.contains(name); });
  if (!strays.empty())
    throw Error(fmt::format("a data layer makes {}; use a deploy prototxt", NameList(strays)));

  const int threads = net.threads();
  Subnet subnet{wanted, std::move(inputs), std::move(net), threads};
  for (const std::size_t node : nodes) {
    const Layer* layer = subnet.Find(graph.nodes()[node]);
    if (layer != nullptr && !custom.contains(graph.nodes()[node].block.get()))
      weights.ApplyEdit(node, *layer);
  }
  return subnet;
}

const Layer* Subnet::Find(const format::LayerSpec& node) const {
  if (node.tops.empty()) return nullptr;
  const auto found = std::ranges::find(net.layers(), node.tops, &Layer::top_names);
  return found != net.layers().end() ? *found : nullptr;
}

std::vector<double> Subnet::TimeShares(const Graph& graph) {
  const StepTimes times = net.ForwardTimed();
  const PlanSummary plan = net.SummarizePlan();
  std::map<std::string, double> by_top;
  for (std::size_t i = 0; i < std::min(plan.steps.size(), times.seconds.size()); ++i) {
    if (plan.steps[i].layers.empty()) continue;
    const Layer& first = *net.layers()[std::ranges::min(plan.steps[i].layers)];
    if (!first.top_names().empty()) by_top[first.top_names()[0]] += times.seconds[i];
  }
  std::vector<double> shares(graph.last_id());
  for (int id = 1; id <= graph.last_id(); ++id) {
    if (!graph.nodes()[graph.node_of(id)].tops.empty())
      shares[id - 1] = by_top[graph.results(id)[0]];
  }
  const double sum = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= sum > 0 ? sum : 1;
  return shares;
}

std::string NameList(const std::vector<std::string>& names) {
  return names.empty() ? "[]" : fmt::format("['{}']", fmt::join(names, "', '"));
}

}  // namespace infer::dnn_detail
