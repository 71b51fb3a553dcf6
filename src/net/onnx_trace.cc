#include "src/net/onnx_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/printable.hpp"
#include "src/net/graph/refusal.hpp"
#include "src/net/run/lowering.hpp"
#include "src/onnx/builder.hpp"

namespace infer::internal {
namespace {

class Tracer {
 public:
  Tracer(Engine& engine, bool any_size, int number)
      : engine_(engine),
        builder_([&](const Blob& weight) { return engine.weights.constant(weight); }, any_size,
                 number) {}

  Trace Run() && {
    for (Node& node : engine_.wiring.nodes) {
      {
        const Runtime::Scope scope(engine_.runtime);
        node.Reshape();
      }
      const Runtime::Scope scope(engine_.runtime, Actor::kLowering);
      InLayer(node.spec().location, [&] { Visit(node); });
    }
    if (!refused_.empty()) RejectLayers(*engine_.model, refused_);
    AddOutputs();

    std::vector<std::string> warnings;
    for (const auto& [layer, text] : builder_.warnings())
      warnings.push_back(Printable(engine_.model->layers[layer].location + ": " + text));
    return {std::move(builder_.graph()), std::move(warnings), builder_.has_open_rows()};
  }

 private:
  /// What a blob holds, and which write to its memory that is.
  struct Contents {
    Tensor tensor;
    const Node* writer;
  };

  /// A layer may have written to the blob under the name of an alias.
  Tensor Read(const NamedBlob& blob) const {
    const Contents& latest = memories_.at(blob.memory);
    const Contents& own = blobs_.at(&blob);
    return own.writer == latest.writer ? own.tensor : latest.tensor.Reshaped(own.tensor.shape());
  }

  void Visit(const Node& node) {
    onnx::Graph& graph = builder_.graph();
    graph.layer = node.index();
    std::vector<Tensor> bottoms;
    for (const NamedBlob* bottom : node.bottoms()) {
      bottoms.push_back(Read(*bottom));
      graph.bottoms[node.index()].push_back(builder_.Use(bottoms.back()).id);
    }
    std::vector<Tensor> tops;
    for (const NamedBlob* top : node.tops()) {
      if (top->is_unsized()) FailUnsized(node.spec().location, top->name);
      if (top->blob.count() == 0)
        throw Error(fmt::format(R"("{}" is empty, so it cannot be exported)", top->name));
      const Shape& shape = top->blob.shape();
      tops.push_back(node.may_alias() ? bottoms[0].Reshaped(shape)
                                      : plan::Builder::Unassigned(shape));
    }
    // After a layer that has no ONNX form, the others are still looked at.
    if (node.is_input() || (!node.may_alias() && !Describe(node, bottoms, tops))) {
      for (Tensor& top : tops) top = builder_.Input(top.shape());
    }

    for (std::size_t i = 0; i < tops.size(); ++i) {
      NamedBlob& top = *node.tops()[i];
      top.blob.Reshape(tops[i].shape());
      const onnx::Value value = builder_.Use(tops[i]);
      const Tensor tensor = builder_.Result(value, tops[i].shape());
      if (!node.is_alias() && (!node.may_alias() || i == 0))
        memories_[top.memory] = {tensor, &node};
      blobs_[&top] = {tensor, memories_.at(top.memory).writer};
      if (node.is_input()) graph.inputs.push_back({top.name, builder_.ValueOf(tops[i])});
      if (!node.spec().inserted) graph.blobs.push_back({top.name, value.id});
    }
  }

  /// Returns false if the layer has no ONNX form.
  bool Describe(const Node& node, BottomTensors bottoms, TopTensors tops) {
    try {
      if (const auto* exportable = dynamic_cast<const onnx::Exportable*>(&node.layer())) {
        exportable->Export(builder_, bottoms, tops);
        return true;
      }
      if (!node.lowers(Device::Cpu())) throw plan::NoSuchForm("");
      node.layer().Lower(builder_, bottoms, tops);
    } catch (const plan::NoSuchForm& error) {
      const std::string_view reason = error.what();
      refused_[node.index()] =
          fmt::format("it has no ONNX form{}{}", reason.empty() ? "" : ", as ", reason);
      return false;
    }
    CheckLoweredTops(node, builder_, tops);
    return true;
  }

  void AddOutputs() {
    const Wiring& wiring = engine_.wiring;
    for (const Blob* output : wiring.outputs.blobs) {
      const NamedBlob& blob = *std::ranges::find(
          wiring.blobs, output, [](const NamedBlob& named) { return &named.blob; });
      const int writer = memories_.at(blob.memory).writer->index();
      if (wiring.first_by_name.at(blob.name) != &blob) {
        throw LocatedError(
            engine_.model->layers[writer].location,
            fmt::format(R"(in ONNX, an output cannot have the name of the input "{}"; give )"
                        "this layer's top a name of its own",
                        blob.name));
      }
      builder_.graph().layer = writer;
      builder_.graph().outputs.push_back({blob.name, builder_.Use(Read(blob)).id});
    }
  }

  Engine& engine_;
  onnx::Builder builder_;
  std::map<const NamedBlob*, Contents> blobs_;
  std::map<const BlobMemory*, Contents> memories_;
  std::map<int, std::string> refused_;
};

}  // namespace

Trace TraceLayers(Engine& engine, const std::vector<Shape>& shapes, bool any_size, int number) {
  for (std::size_t i = 0; i < shapes.size(); ++i) engine.wiring.inputs.blobs[i]->Reshape(shapes[i]);
  return Tracer(engine, any_size, number).Run();
}

}  // namespace infer::internal
