#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "infer/testing.hpp"
#include "src/core/precision.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/describe.hpp"
#include "tools/infer/difference.hpp"
#include "tools/infer/loading.hpp"
#include "tools/infer/table.hpp"
#include "tools/infer/timing.hpp"

namespace infer::tool {
namespace {

/// Few, since a batch that suits a GPU may take the CPU seconds.
constexpr int kCpuForwardsBesideGpu = 5;

using Json = nlohmann::ordered_json;

/// The CPU's side of a run on a GPU.
struct Comparison {
  const Timing& cpu;
  std::vector<std::optional<double>> cpu_ms;  // For each of the GPU's steps.
  double largest_difference;
};

struct Results {
  const Flags& flags;
  const Net& net;
  Timing timing;
  std::optional<Comparison> comparison{};
};

double Gflops(double multiply_adds, double ms) { return ms > 0 ? 2e-6 * multiply_adds / ms : 0; }

Json ToJson(const Results& results) {
  const auto& [flags, net, timing, comparison] = results;
  Json inputs = Json::object();
  for (const std::string& name : net.input_names()) inputs[name] = net.blob_by_name(name)->shape();
  Json report = {{"name", net.name()},
                 {"device", comparison ? fmt::format("gpu:{}", net.device().ordinal()) : "cpu"},
                 {"isa", timing.instruction_set},
                 {"threads", net.threads()},
                 {"reference", flags.net.reference},
                 {"seeded_weights", flags.weights.empty()},
                 {"inputs", inputs},
                 {"iterations", flags.iterations},
                 {"median_ms", timing.forward.median()},
                 {"min_ms", timing.forward.Quantile(0)},
                 {"p10_ms", timing.forward.Quantile(0.1)},
                 {"p90_ms", timing.forward.Quantile(0.9)},
                 {"max_ms", timing.forward.Quantile(1)},
                 {"first_ms", timing.first_ms},
                 {"gflop_per_s", Gflops(timing.multiply_adds(), timing.forward.median())}};
  if (comparison) {
    const RunReport& run = timing.report;
    report.update({{"device_description", run.device_description},
                   {"precision", internal::PrecisionName(flags.net.precision)},
                   {"layers_on_gpu", run.layers_on_gpu},
                   {"layers_on_cpu", run.layers_on_cpu},
                   {"uploads",
                    {{"count", run.uploads},
                     {"bytes", run.uploaded_bytes},
                     {"median_ms", timing.upload.median()}}},
                   {"downloads",
                    {{"count", run.downloads},
                     {"bytes", run.downloaded_bytes},
                     {"median_ms", timing.download.median()}}},
                   {"cpu_median_ms", comparison->cpu.forward.median()},
                   {"speedup", comparison->cpu.forward.median() / timing.forward.median()},
                   {"largest_difference", comparison->largest_difference}});
  }
  Json& steps = report["steps"] = Json::array();
  for (std::size_t i = 0; i < timing.steps.size(); ++i) {
    const Timing::Step& step = timing.steps[i];
    steps.push_back({{"layers", LayerNames(net, step)},
                     {"method", step.method},
                     {"median_ms", step.time.median()},
                     {"gflop_per_s", Gflops(step.multiply_adds, step.time.median())}});
    if (!comparison) continue;
    const std::optional<double> cpu_ms = comparison->cpu_ms[i];
    steps.back()["cpu_median_ms"] = cpu_ms ? Json(*cpu_ms) : Json();
  }
  return report;
}

void PrintSteps(const Results& results) {
  const auto& [flags, net, timing, comparison] = results;
  double total = 0;
  for (const Timing::Step& step : timing.steps) total += step.time.median();
  Table table(comparison
                  ? std::vector<std::string>{">CPU ms", ">GPU ms", ">speed-up", ">GFLOP/s",
                                             "method", "layers"}
                  : std::vector<std::string>{">ms", ">share", ">GFLOP/s", "method", "layers"});
  for (std::size_t i = 0; i < timing.steps.size(); ++i) {
    const Timing::Step& step = timing.steps[i];
    const double ms = step.time.median();
    std::vector<std::string> row = {
        fmt::format("{:.3f}", ms), fmt::format("{:.1f}%", 100 * ms / total),
        step.multiply_adds > 0 ? fmt::format("{:.1f}", Gflops(step.multiply_adds, ms)) : "",
        step.method, FusedNames(net, step)};
    if (comparison) {
      const std::optional<double> cpu_ms = comparison->cpu_ms[i];
      row[1] = cpu_ms ? fmt::format("{:.2f}x", *cpu_ms / ms) : "";
      row.insert(row.begin(), cpu_ms ? fmt::format("{:.3f}", *cpu_ms) : "");
    }
    table.Add(std::move(row));
  }
  table.Print();
}

void PrintTotals(const Results& results) {
  const auto& [flags, net, timing, comparison] = results;
  const Samples& forward = timing.forward;
  const std::string cpu =
      flags.net.reference ? "the CPU (plain layers)"
                          : fmt::format("the CPU ({}, {} thread{}){}", timing.instruction_set,
                                        net.threads(), net.threads() > 1 ? "s" : "",
                                        flags.net.precision == Precision::kInt8 ? " in int8" : "");
  fmt::print("\n{} on {}, input {}\n",
             cli::Printable(net.name().empty() ? flags.model.string() : net.name()),
             comparison ? fmt::format("{} in {}", timing.report.device_description,
                                      internal::PrecisionName(flags.net.precision))
                        : cpu,
             cli::Printable(NamesAndShapes(net.input_names(), net.input_blobs())));
  fmt::print("Forward: median {:.3f} ms, {:.1f} GFLOP/s\n", forward.median(),
             Gflops(timing.multiply_adds(), forward.median()));
  fmt::print("Spread of {} runs: least {:.3f}, 10% {:.3f}, 90% {:.3f}, greatest {:.3f} ms\n",
             flags.iterations, forward.Quantile(0), forward.Quantile(0.1), forward.Quantile(0.9),
             forward.Quantile(1));
  fmt::print("Warm-up: {} runs; the first, which plans and packs, took {:.1f} ms\n",
             kWarmUpForwards, timing.first_ms);
  if (!comparison) return;

  const RunReport& run = timing.report;
  fmt::print(
      "Copies in each Forward: {} to the GPU ({} bytes, {:.3f} ms), {} back ({} bytes, {:.3f} "
      "ms)\n",
      run.uploads, run.uploaded_bytes, timing.upload.median(), run.downloads, run.downloaded_bytes,
      timing.download.median());
  const double cpu_ms = comparison->cpu.forward.median();
  fmt::print("On {}: median {:.3f} ms, so the speed-up is {:.2f}x\n", cpu, cpu_ms,
             cpu_ms / forward.median());
  fmt::print("Largest difference between their outputs: {:.1e} of the largest value\n",
             comparison->largest_difference);
}

/// Faster R-CNN clips its proposals to its input `im_info`, and random values would leave it none.
void DescribePicture(const Net& net) {
  if (std::ranges::count(net.input_names(), "im_info") == 0) return;
  const Blob& picture = *net.input_blobs()[0];
  if (picture.num_axes() != 4) return;
  const int size_and_scale[] = {picture.height(), picture.width(), 1};
  const std::span info = net.blob_by_name("im_info")->mutable_cpu_span();
  for (std::size_t i = 0; i < info.size(); ++i) info[i] = static_cast<float>(size_and_scale[i % 3]);
}

Net LoadSeeded(const Flags& flags) {
  Net net = LoadNet(flags);
  if (flags.weights.empty()) SeedMissingWeights(net);
  SeedInputs(net, -1, 1);
  DescribePicture(net);
  return net;
}

Net LoadSeededOn(Device device, Flags flags) {
  flags.net.device = device;
  return LoadSeeded(flags);
}

/// Without weights, nothing ties a training prototxt to a size, so a usual one will do.
Net LoadAtSomeSize(Flags& flags) {
  while (true) {
    try {
      return LoadSeeded(flags);
    } catch (const UnsizedInputError& error) {
      if (!flags.weights.empty() ||
          !flags.net.input_shapes.emplace(error.input(), Shape{1, 3, 224, 224}).second)
        throw;
      cli::Say("infer",
               fmt::format(R"(neither the prototxt nor -shape sizes "{}", so assuming 1x3x224x224)",
                           error.input()));
    }
  }
}

}  // namespace

void Time(Flags flags) {
  std::vector<Net> nets;
  nets.push_back(LoadAtSomeSize(flags));
  // All are loaded first, so that a GPU which cannot be used is refused before any time is spent.
  for (const Device device : flags.gpus.Others(nets[0]))
    nets.push_back(LoadSeededOn(device, flags));
  if (flags.model.empty()) cli::Say("infer", "no -model, so timing the built-in ResNet-50");
  if (flags.weights.empty()) cli::Say("infer", "no -weights, so using seeded random ones");

  std::optional<Net> cpu;
  Timing cpu_timing;
  Json reports = Json::array();
  for (Net& net : nets) {
    Results results{flags, net, Measure(net, flags.iterations)};
    cli::SayWhereItRan("infer", net, flags.net);
    if (net.device().is_gpu()) {
      if (!cpu)
        cpu_timing = Measure(cpu.emplace(LoadSeededOn(Device::Cpu(), flags)), kCpuForwardsBesideGpu,
                             Patience::kLimited);
      results.comparison.emplace(Comparison{cpu_timing, MatchSteps(results.timing, cpu_timing),
                                            LargestDifference(*cpu, net)});
    }
    if (flags.json) {
      reports.push_back(ToJson(results));
      continue;
    }
    if (&net != nets.data()) fmt::print("\n");
    PrintSteps(results);
    PrintTotals(results);
  }
  if (!flags.json) return;
  const Json& report = flags.gpus.is_list() ? reports : reports[0];
  fmt::print("{}\n", report.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace infer::tool
