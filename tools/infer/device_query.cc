#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "infer/testing.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/difference.hpp"
#include "tools/infer/table.hpp"
#include "tools/infer/timing.hpp"

namespace infer::tool {
namespace {

constexpr char kNvidiaSmiNote[] =
    "nvidia-smi may list no process even while one uses a GPU: in a container it sees other "
    "process\n"
    "ids, under WSL it has no list, and a short run ends between two looks. Go by the verdict of\n"
    "`infer device_query -gpu N`, or by the line that each run on a GPU prints.";

/// Goes through cuDNN, cuBLAS and our own kernels. Only cuDNN has a fast deconvolution, so that
/// layer shows whether it works.
constexpr char kSmallNet[] = R"(
  input: 'x' input_shape { dim: [2, 3, 32, 32] }
  layer { name: 'conv' type: 'Convolution' bottom: 'x' top: 'a'
          convolution_param { num_output: 32 kernel_size: 3 pad: 1 } }
  layer { name: 'relu' type: 'ReLU' bottom: 'a' top: 'a' }
  layer { name: 'pool' type: 'Pooling' bottom: 'a' top: 'b'
          pooling_param { kernel_size: 3 stride: 2 } }
  layer { name: 'branch' type: 'Convolution' bottom: 'b' top: 'c'
          convolution_param { num_output: 32 kernel_size: 3 pad: 1 } }
  layer { name: 'sum' type: 'Eltwise' bottom: 'b' bottom: 'c' top: 'd' }
  layer { name: 'up' type: 'Deconvolution' bottom: 'd' top: 'e'
          convolution_param { num_output: 8 kernel_size: 2 stride: 2 } }
  layer { name: 'fc' type: 'InnerProduct' bottom: 'e' top: 'y'
          inner_product_param { num_output: 10 } })";

struct Verdict {
  bool works = false;
  std::string line;
};

Net RunSmallNet(Device device) {
  Net net = Net::FromMemory(kSmallNet, {}, {.device = device});
  SeedMissingWeights(net);
  SeedInputs(net, -1, 1);
  for (int i = 0; i < kWarmUpForwards; ++i) net.Forward();  // The last replays a CUDA Graph.
  return net;
}

Verdict TryGpu(Device gpu) {
  constexpr double kTolerance = 1e-4;
  try {
    Net net = RunSmallNet(gpu);
    const RunReport run = net.report();
    if (!run.device.is_gpu())
      return {false, gpu.name() + " was not tried, since INFER_DEVICE=cpu is set."};
    if (std::ranges::any_of(net.SummarizePlan().steps, [](const auto& step) {
          return step.is_fallback && step.multiply_adds > 0;
        })) {
      return {false, run.device_description +
                         " runs, but slowly: no plan of cuDNN's or cuBLAS's passed its check. "
                         "GLOG_v=1 shows why."};
    }
    const double difference = LargestDifference(RunSmallNet(Device::Cpu()), net);
    return {
        difference <= kTolerance,
        fmt::format(
            "{} {}: it ran {} of {} layers of a small net, which differ from the CPU's by {:.1e}.",
            run.device_description, difference <= kTolerance ? "works" : "gives WRONG answers",
            run.layers_on_gpu.size(), run.layers_on_gpu.size() + run.layers_on_cpu.size(),
            difference)};
  } catch (const Error& error) {
    return {false, error.what()};
  }
}

std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

void PrintText(const GpuSurvey& survey) {
  if (const auto& build = survey.build) {
    fmt::print("Module: {}{}\n", cli::Printable(build->module),
               build->stand_in ? " (a stand-in for tests, not CUDA)" : "");
    fmt::print("Build:  CUDA {}, cuDNN {}, cuBLAS {}, for architectures {}\n", build->cuda,
               build->cudnn, build->cublas, fmt::join(build->architectures, ", "));
    fmt::print("Driver: {}\n",
               survey.driver_cuda ? "supports CUDA " + *survey.driver_cuda : "none found");
  }
  const auto print_variable = [](const char* name, const std::string& meaning) {
    const auto value = Variable(name);
    fmt::print("{}{}: {}\n", name,
               value ? fmt::format("='{}'", cli::Printable(*value)) : " is not set",
               cli::Printable(meaning));
  };
  print_variable("CUDA_VISIBLE_DEVICES", survey.visible_devices);
  print_variable("CUDA_DEVICE_ORDER", survey.device_order);
  if (survey.gpus.empty())
    return fmt::print("\nThere is no GPU to use: {}\n", cli::Printable(survey.problems.at(0)));

  Table table({">GPU", "name", "capability", ">memory", "UUID", "PCI id", "NUMA node"});
  for (const GpuInfo& gpu : survey.gpus) {
    table.Add({std::to_string(gpu.ordinal), gpu.name,
               fmt::format("{}.{}", gpu.capability_major, gpu.capability_minor),
               fmt::format("{} MiB", gpu.memory_bytes >> 20), gpu.uuid, gpu.pci_id,
               gpu.numa_node ? std::to_string(*gpu.numa_node) : "unknown"});
  }
  fmt::print("\n");
  table.Print();
  for (const std::string& problem : survey.problems) fmt::print("{}\n", problem);
  fmt::print("\n{}\n", kNvidiaSmiNote);
}

void PrintJson(const GpuSurvey& survey, const std::optional<Verdict>& verdict) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  Json report = {
      {"build", nullptr},
      {"driver_cuda", or_null(survey.driver_cuda)},
      {"CUDA_VISIBLE_DEVICES",
       {{"value", or_null(Variable("CUDA_VISIBLE_DEVICES"))}, {"meaning", survey.visible_devices}}},
      {"CUDA_DEVICE_ORDER",
       {{"value", or_null(Variable("CUDA_DEVICE_ORDER"))}, {"meaning", survey.device_order}}},
      {"devices", Json::array()},
      {"problem", survey.gpus.empty() ? Json(survey.problems.at(0)) : Json()}};
  if (const auto& build = survey.build) {
    report["build"] = {{"module", build->module}, {"stand_in", build->stand_in},
                       {"cuda", build->cuda},     {"cudnn", build->cudnn},
                       {"cublas", build->cublas}, {"architectures", build->architectures}};
  }
  for (const GpuInfo& gpu : survey.gpus) {
    report["devices"].push_back(
        {{"ordinal", gpu.ordinal},
         {"name", gpu.name},
         {"capability", fmt::format("{}.{}", gpu.capability_major, gpu.capability_minor)},
         {"memory_bytes", gpu.memory_bytes},
         {"uuid", gpu.uuid},
         {"pci_id", gpu.pci_id},
         {"numa_node", or_null(gpu.numa_node)}});
  }
  if (verdict) report.update({{"works", verdict->works}, {"verdict", verdict->line}});
  fmt::print("{}\n", report.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

void DeviceQuery(const Flags& flags) {
  const GpuSurvey survey = SurveyGpus();
  if (!flags.json) PrintText(survey);
  std::optional<Verdict> verdict;
  if (flags.net.device) verdict = TryGpu(*flags.net.device);
  if (flags.json) PrintJson(survey, verdict);
  if (!verdict) return;
  if (!flags.json && verdict->works) fmt::print("\n{}\n", verdict->line);
  std::fflush(stdout);  // So that a failure is the last line where both go to one pipe.
  if (!verdict->works) throw Error(verdict->line);
}

}  // namespace infer::tool
