#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <string>
#include <vector>

#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/describe.hpp"
#include "tools/infer/loading.hpp"
#include "tools/infer/table.hpp"

namespace infer::tool {
namespace {

using internal::Dimensions;

std::string Megabytes(double bytes) { return fmt::format("{:.2f} MB", bytes / 1e6); }

std::string Shapes(Tops tops) {
  std::vector<std::string> shapes;
  shapes.reserve(tops.size());
  for (const Blob* top : tops) shapes.push_back(Dimensions(top->shape()));
  return fmt::format("{}", fmt::join(shapes, ", "));
}

double ParameterCount(const Layer& layer) {
  double count = 0;
  for (const Blob* blob : layer.blobs()) count += blob->count();
  return count;
}

void PrintReport(const Net& net, const PlanSummary& summary) {
  Table layers({"layer", "type", "output", ">parameters", ">FLOPs"});
  int layer_count = 0;
  double flops = 0;
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    const Layer& layer = *net.layers()[i];
    if (layer.is_inserted()) continue;
    const double own_flops = 2 * layer.traits().multiply_adds;
    layers.Add({layer.name(), layer.type(), Shapes(net.tops(i)), Abbreviated(ParameterCount(layer)),
                Abbreviated(own_flops)});
    ++layer_count;
    flops += own_flops;
  }
  layers.Print();

  Table steps({">step", "method", "layers"});
  int number = 0;
  for (const PlanSummary::Step& step : summary.steps) {
    steps.Add({std::to_string(++number), step.method, FusedNames(net, step)});
  }
  fmt::print("\n");
  steps.Print();

  const auto parameters = static_cast<double>(summary.parameters);
  fmt::print("\nInputs:     {}\n",
             cli::Printable(NamesAndShapes(net.input_names(), net.input_blobs())));
  fmt::print("Outputs:    {}\n",
             cli::Printable(NamesAndShapes(net.output_names(), net.output_blobs())));
  fmt::print("Plan:       {} layers in {} steps, for {}\n", layer_count, summary.steps.size(),
             summary.instruction_set);
  fmt::print("Parameters: {:.0f} ({})\n", parameters, Megabytes(parameters * sizeof(float)));
  fmt::print("FLOPs:      {:.0f} (two for each multiply-add with a weight matrix)\n", flops);
  fmt::print("Memory:     {} of working memory, where all blobs would take {}\n",
             Megabytes(static_cast<double>(summary.working_bytes)),
             Megabytes(static_cast<double>(summary.blob_bytes)));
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
void PrintDot(const Net& net, const PlanSummary& summary) {
  fmt::print("digraph {{\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n");
  fmt::print("  edge [fontname=Helvetica, fontsize=10];\n");
  std::map<std::string, std::size_t> writers;  // By blob.
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    const Layer& layer = *net.layers()[i];
    const std::size_t writer = layer.is_inserted() ? writers.at(layer.bottom_names()[0]) : i;
    if (!layer.is_inserted()) {
      fmt::print("  n{} [label=\"{}\\n{}\", fillcolor={}];\n", writer, Escaped(layer.name()),
                 Escaped(layer.type()), layer.traits().multiply_adds > 0 ? "lightblue" : "white");
      for (const std::string& bottom : layer.bottom_names()) {
        fmt::print("  n{} -> n{} [label=\" {}\"];\n", writers.at(bottom), writer,
                   Dimensions(net.blob_by_name(bottom)->shape()));
      }
    }
    for (const std::string& top : layer.top_names()) writers[top] = writer;
  }
  int cluster = 0;
  for (const PlanSummary::Step& step : summary.steps) {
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
  Net net = LoadNet(flags);
  // This throws the error that a Forward would, with its hints.
  if (!flags.weights.empty() && !net.layers_without_weights().empty()) net.Prepare();
  (flags.dot ? PrintDot : PrintReport)(net, net.SummarizePlan());
}

}  // namespace infer::tool
