#include "src/net/graph/wiring.hpp"

#include <set>
#include <utility>

namespace infer::internal {
namespace {

/// Gives each new top of an aliasing layer its bottom's memory. If that is one of `untouchable`,
/// the layer makes a copy, which its tops share. `own` has each blob's memory from before.
void ChooseMemory(const std::deque<Node>& nodes, const std::map<const NamedBlob*, BlobMemory*>& own,
                  const std::set<const BlobMemory*>& untouchable) {
  for (const Node& node : nodes) {
    if (!node.may_alias()) continue;
    BlobMemory* source = node.bottoms()[0]->memory;
    for (NamedBlob* top : node.tops()) {
      if (top->maker == node.index())
        top->memory = untouchable.contains(source) ? own.at(node.tops()[0]) : source;
    }
  }
}

void ShareMemory(Wiring& wiring) {
  std::map<const NamedBlob*, BlobMemory*> own;
  for (const NamedBlob& named : wiring.blobs) own[&named] = named.memory;

  // A first try shows which inputs an in-place layer would overwrite through an alias.
  ChooseMemory(wiring.nodes, own, {});
  std::set<const BlobMemory*> endangered;
  for (const Node& node : wiring.nodes) {
    if (node.is_input() || node.is_alias()) continue;
    for (const NamedBlob* top : node.tops()) {
      if (top->memory->is_input) endangered.insert(top->memory);
    }
  }
  ChooseMemory(wiring.nodes, own, endangered);

  // Only the memories that are still in use are kept.
  std::deque<BlobMemory> used;
  std::map<const BlobMemory*, BlobMemory*> moved;
  for (NamedBlob& named : wiring.blobs) {
    BlobMemory*& memory = moved[named.memory];
    if (memory == nullptr) {
      memory = &used.emplace_back(*named.memory);
      memory->index = static_cast<int>(used.size()) - 1;
    }
    named.memory = memory;
    ShareStorage(memory->blob(), named.blob);
  }
  wiring.memories.swap(used);

  for (Node& node : wiring.nodes) {
    node.ChooseStandIns(wiring.spares);
    node.Reshape();
  }
}

}  // namespace

Wiring::Wiring(const format::Model& model, const std::vector<LayerFactory>& factories,
               const std::map<std::string, Shape>& input_shapes, CaffeFork fork) {
  std::map<std::string, NamedBlob*> last_by_name;
  std::set<std::string> unread;
  for (const format::LayerSpec& spec : model.layers) {
    const int index = static_cast<int>(nodes.size());
    std::vector<NamedBlob*> bottoms;
    for (const std::string& name : spec.bottoms) {
      bottoms.push_back(last_by_name.at(name));
      unread.erase(name);
    }
    std::vector<NamedBlob*> tops;
    for (const std::string& name : spec.tops) {
      NamedBlob*& top = last_by_name[name];
      if (top == nullptr || top->memory->is_input) {
        top = &blobs.emplace_back(name, index);
        top->memory = &memories.emplace_back(BlobMemory{top, static_cast<int>(memories.size())});
      }
      if (first_by_name.emplace(name, top).second) names.push_back(name);
      if (spec.bottoms.empty() && input_shapes.contains(name))
        top->blob.Reshape(input_shapes.at(name));
      tops.push_back(top);
      unread.insert(name);
    }

    const Node& node = nodes.emplace_back(index, spec, factories[index], fork, std::move(bottoms),
                                          std::move(tops), spares);
    layers.push_back(&node.layer());
    if (!node.is_input()) continue;
    for (NamedBlob* top : node.tops()) {
      top->memory->is_input = true;
      inputs.Add(*top);
    }
  }
  ShareMemory(*this);
  if (!model.outputs.empty()) unread = {model.outputs.begin(), model.outputs.end()};
  for (const std::string& name : unread) {
    last_by_name[name]->memory->is_output = true;
    outputs.Add(*last_by_name[name]);
  }
  for (const BlobMemory& memory : memories) {
    if (memory.is_input || memory.is_output) memory.storage().AllowPageLocking();
  }
}

}  // namespace infer::internal
