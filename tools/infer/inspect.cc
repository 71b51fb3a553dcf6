#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <string>
#include <vector>

#include "src/core/access.hpp"
#include "src/net/engine.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/describe.hpp"
#include "tools/infer/loading.hpp"
#include "tools/infer/table.hpp"

namespace infer::tool {
namespace {

using internal::Dimensions;
using internal::Node;
using internal::Slot;

std::string Megabytes(double bytes) { return fmt::format("{:.2f} MB", bytes / 1e6); }

std::string TopShapes(const Node& node) {
  std::vector<std::string> shapes;
  for (const Slot* top : node.tops()) shapes.push_back(Dimensions(top->blob.shape()));
  return fmt::format("{}", fmt::join(shapes, ", "));
}

double ParameterCount(const Layer& layer) {
  double count = 0;
  for (const Blob* blob : layer.blobs()) count += blob->count();
  return count;
}

void PrintReport(const Net& net, internal::Engine& engine) {
  Table layers({"layer", "type", "output", ">parameters", ">FLOPs"});
  int layer_count = 0;
  double flops = 0;
  double blob_bytes = 0;
  for (const Node& node : engine.wiring().nodes) {
    if (node.spec().inserted) continue;
    layers.Add({node.spec().name, node.spec().type, TopShapes(node),
                Abbreviated(ParameterCount(node.layer())), Abbreviated(2 * node.multiply_adds())});
    ++layer_count;
    flops += 2 * node.multiply_adds();
    for (const Slot* top : node.tops()) {
      if (top->maker == node.index() && top->owner == top)
        blob_bytes += 1.0 * sizeof(float) * top->blob.count();
    }
  }
  layers.Print();

  const internal::PlanSummary summary = engine.Summarize();
  Table steps({">step", "method", "layers"});
  int number = 0;
  for (const plan::StepSummary& step : summary.steps) {
    steps.Add({std::to_string(++number), step.method, FusedNames(net, step)});
  }
  fmt::print("\n");
  steps.Print();

  const auto parameters = static_cast<double>(engine.weights().parameter_count());
  fmt::print("\nInputs:     {}\n",
             cli::Printable(NamesAndShapes(net.input_names(), net.input_blobs())));
  fmt::print("Outputs:    {}\n",
             cli::Printable(NamesAndShapes(net.output_names(), net.output_blobs())));
  fmt::print("Plan:       {} layers in {} steps, for {}\n", layer_count, summary.steps.size(),
             cpu::Name(engine.runtime().isa()));
  fmt::print("Parameters: {:.0f} ({})\n", parameters, Megabytes(parameters * sizeof(float)));
  fmt::print("FLOPs:      {:.0f} (two for each multiply-add with a weight matrix)\n", flops);
  fmt::print("Memory:     {} of working memory, where all blobs would take {}\n",
             Megabytes(static_cast<double>(summary.working_bytes)), Megabytes(blob_bytes));
}

/// `text` as it has to stand between quotes in DOT.
std::string Escaped(const std::string& text) {
  std::string escaped;
  for (const char c : cli::Printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c == '&' ? std::string("&amp;") : std::string(1, c);
  }
  return escaped;
}

/// Layers are boxes, blobs are arrows, and a dashed frame goes round layers that run as one step.
void PrintDot(internal::Engine& engine) {
  fmt::print("digraph {{\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n");
  fmt::print("  edge [fontname=Helvetica, fontsize=10];\n");
  std::map<const Slot*, int> writers;
  for (const Node& node : engine.wiring().nodes) {
    const int writer = node.spec().inserted ? writers.at(node.bottoms()[0]) : node.index();
    if (!node.spec().inserted) {
      fmt::print("  n{} [label=\"{}\\n{}\", fillcolor={}];\n", writer, Escaped(node.spec().name),
                 Escaped(node.spec().type), node.multiply_adds() > 0 ? "lightblue" : "white");
      for (const Slot* bottom : node.bottoms()) {
        fmt::print("  n{} -> n{} [label=\" {}\"];\n", writers.at(bottom), writer,
                   Dimensions(bottom->blob.shape()));
      }
    }
    for (const Slot* top : node.tops()) writers[top] = writer;
  }
  int cluster = 0;
  for (const plan::StepSummary& step : engine.Summarize().steps) {
    if (step.layers.size() < 2) continue;
    fmt::print(
        "  subgraph cluster{} {{ style=dashed; labeljust=l; fontname=Helvetica; "
        "fontsize=10; label=\"{}\"; n{}; }}\n",
        cluster++, step.method, fmt::join(step.layers, "; n"));
  }
  fmt::print("}}\n");
}

}  // namespace

void Inspect(const Flags& flags) {
  const Net net = LoadNet(flags);
  internal::Engine& engine = internal::Access::engine(net);
  if (!flags.weights.empty()) engine.weights().RequireGiven(0, net.layers().size());
  if (flags.dot) {
    PrintDot(engine);
  } else {
    PrintReport(net, engine);
  }
}

}  // namespace infer::tool
