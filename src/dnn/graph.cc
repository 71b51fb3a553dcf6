#include "src/dnn/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "src/net/graph/selection.hpp"

namespace infer::dnn_detail {

Graph::Graph(format::Model model) : model_(std::move(model)) {
  std::map<std::string, std::string> latest;  // The new name of each blob of the prototxt.
  std::map<std::string, int> namesakes;
  for (std::size_t node = 0; node < model_.layers.size(); ++node) {
    format::LayerSpec& layer = model_.layers[node];
    const std::vector<std::string> written = layer.tops;
    for (std::string& bottom : layer.bottoms) {
      if (latest.contains(bottom)) bottom = latest[bottom];
    }
    for (std::string& top : layer.tops) {
      if (latest.contains(top)) top += fmt::format("#{}", node);
    }
    for (std::size_t i = 0; i < written.size(); ++i) latest[written[i]] = layer.tops[i];

    const int earlier = namesakes[layer.name]++;
    if (layer.type == "Input") {
      results_[kInputs].insert(results_[kInputs].end(), layer.tops.begin(), layer.tops.end());
    } else if (layer.type == "Convolution") {
      for (const std::string& top : written) AddLayer(top, node, {latest[top]});
    } else {
      // A layer without tops, such as Silence, passes its bottoms through.
      AddLayer(earlier > 0 ? fmt::format("{}_{}", layer.name, earlier) : layer.name, node,
               layer.tops.empty() ? layer.bottoms : layer.tops);
    }
  }
}

void Graph::AddLayer(std::string name, std::size_t node, std::vector<std::string> results) {
  names_.push_back(std::move(name));
  types_.push_back(nodes()[node].type);
  results_.push_back(std::move(results));
  node_of_.push_back(node);
}

Shape Graph::DeclaredShape() const {
  for (const format::LayerSpec& layer : nodes()) {
    if (layer.type != "Input") continue;
    const std::vector<Params> shapes = layer.NewParams().block("input_param").blocks("shape");
    if (!shapes.empty()) return shapes[0].list<int>("dim");
  }
  return {};
}

std::vector<int> Graph::Unread() const {
  BlobNames read;
  for (const format::LayerSpec& layer : nodes())
    read.insert(layer.bottoms.begin(), layer.bottoms.end());
  const auto is_read = [&](const std::string& blob) { return read.contains(blob); };
  std::vector<int> ids;
  for (int id = 1; id <= last_id(); ++id) {
    if (nodes()[node_of(id)].tops.empty() || std::ranges::none_of(results(id), is_read))
      ids.push_back(id);
  }
  return ids;
}

std::vector<std::size_t> Graph::NodesFor(const BlobNames& blobs) const {
  const std::vector<bool> needed =
      internal::NeededLayers(model_, std::vector(blobs.begin(), blobs.end()));
  std::vector<std::size_t> nodes;
  for (std::size_t node = 0; node < needed.size(); ++node) {
    if (needed[node]) nodes.push_back(node);
  }
  return nodes;
}

format::Model Graph::Part(std::span<const std::size_t> nodes) const {
  format::Model part = model_;
  part.layers.clear();
  for (const std::size_t node : nodes) part.layers.push_back(model_.layers[node]);
  // The caffemodel's further layers of one name must not land in the last one that is kept.
  std::map<std::string, std::size_t> last_of;
  for (std::size_t node = 0; node < model_.layers.size(); ++node)
    last_of[model_.layers[node].name] = node;
  for (std::size_t i = 0; i < nodes.size(); ++i)
    part.layers[i].namesake_left_out =
        !std::ranges::binary_search(nodes, last_of[part.layers[i].name]);
  return part;
}

}  // namespace infer::dnn_detail
