// Google Benchmark for single layers, one for each of the CPU's methods, on one thread. The time is
// that of the layer's own step. `flops` counts a plain convolution's, whatever is really
// multiplied, so Winograd's and the sparse product can exceed `Peak`, which is one tile's, all in
// L1.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "infer/net.hpp"
#include "src/core/allocate.hpp"
#include "src/cpu/kernels.hpp"

namespace infer {
namespace {

void SetFlops(benchmark::State& state, double multiply_adds) {
  state.counters["flops"] = {2 * multiply_adds, benchmark::Counter::kIsIterationInvariantRate};
}

void Peak(benchmark::State& state) {
  constexpr int kPixels = 24;
  constexpr int kDepth = 64;
  const cpu::Kernels& kernels = *cpu::KernelsFor(cpu::ChooseIsa());
  const int columns = kernels.panel_vectors * kernels.lanes;
  const auto weights = internal::AllocateWeights(std::size_t{kDepth} * columns);
  const std::vector<float> inputs(kDepth, 1);
  const std::vector<const float*> table(kPixels, inputs.data());
  std::vector<float> results(columns);
  for ([[maybe_unused]] const auto iteration : state) {
    kernels.product({.in = {table.data(), 0, kPixels, 1, kDepth},
                     .weights = weights.get(),
                     .columns = columns,
                     .scale = nullptr,
                     .sink = {results.data(), 0}});
  }
  SetFlops(state, 1.0 * kPixels * kDepth * columns);
}

struct Case {
  const char* name;
  int channels;
  int side;
  std::string layer;       // Its type and parameters.
  bool rectified = false;  // Whether a ReLU makes half of its inputs zero.
};

std::string Convolution(int outputs, int kernel, std::string_view more = "",
                        std::string_view type = "Convolution") {
  return fmt::format(
      "type: '{}' convolution_param {{ num_output: {} kernel_size: {} pad: {} {} "
      "weight_filler {{ type: 'xavier' }} }}",
      type, outputs, kernel, (kernel - 1) / 2, more);
}

void Step(benchmark::State& state, const Case& test) {
  Net net = Net::FromMemory(
      fmt::format(
          "input: 'x' input_shape {{ dim: [1, {0}, {1}, {1}] }} "
          "layer {{ type: 'ReLU' bottom: 'x' top: 'a' relu_param {{ negative_slope: {2} }} }} "
          "layer {{ name: 'y' bottom: 'a' top: 'y' {3} }}",
          test.channels, test.side, test.rectified ? 0 : 0.5, test.layer),
      {}, {.device = Device::Cpu(), .threads = 1, .use_fillers = true});
  std::mt19937 random;
  std::normal_distribution<float> normal;
  std::ranges::generate(net.input_blobs()[0]->mutable_cpu_span(), [&] { return normal(random); });
  net.Forward();

  const std::vector<PlanSummary::Step> steps = net.SummarizePlan().steps;
  const std::size_t step = steps.size() - 2;  // The last one copies the output.
  for ([[maybe_unused]] const auto iteration : state) {
    state.SetIterationTime(net.ForwardTimed().seconds[step]);
  }
  state.SetLabel(steps[step].method);
  if (steps[step].multiply_adds > 0) SetFlops(state, steps[step].multiply_adds);
}

}  // namespace
}  // namespace infer

int main(int argc, char** argv) {
  using infer::Convolution;
  const infer::Case cases[] = {
      {"first_7x7", 3, 224, Convolution(64, 7, "stride: 2")},
      {"first_3x3_narrow", 3, 224, Convolution(10, 3)},
      {"1x1_shallow", 16, 112, Convolution(96, 1)},
      {"1x1_deep", 512, 14, Convolution(512, 1)},
      {"1x1_deep_rectified", 512, 14, Convolution(512, 1), true},
      {"3x3_large_map", 64, 56, Convolution(64, 3)},
      {"3x3_narrow", 16, 112, Convolution(32, 3)},
      {"3x3_small_map", 512, 7, Convolution(512, 3), true},
      {"5x5", 96, 27, Convolution(256, 5)},
      {"depthwise_3x3", 128, 56, Convolution(128, 3, "group: 128")},
      {"depthwise_7x7", 96, 56, Convolution(96, 7, "group: 96")},
      {"depthwise_dilated", 256, 33, Convolution(256, 3, "group: 256 dilation: 6")},
      {"groups_of_4", 128, 56, Convolution(128, 3, "group: 32")},
      {"groups_of_8", 256, 28, Convolution(256, 3, "group: 32")},
      {"groups_of_16", 512, 14, Convolution(512, 3, "group: 32")},
      {"deconvolution", 64, 56, Convolution(64, 4, "stride: 2", "Deconvolution")},
      {"upsampling", 128, 56, Convolution(128, 4, "stride: 2 group: 128", "Deconvolution")},
      {"inner_product", 4096, 1, Convolution(4096, 1), true},
      {"max_pool", 64, 112, "type: 'Pooling' pooling_param { kernel_size: 3 stride: 2 }"},
      {"lrn", 96, 55, "type: 'LRN'"},
      {"softmax", 21, 128, "type: 'Softmax'"}};
  benchmark::RegisterBenchmark("Peak", infer::Peak)->Unit(benchmark::kMicrosecond);
  for (const infer::Case& test : cases) {
    benchmark::RegisterBenchmark(test.name, infer::Step, test)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
