// How loading and planning grow with depth: ResNet-152, and the same with ten times the blocks.

#include <benchmark/benchmark.h>

#include "infer/net.hpp"
#include "tools/infer/resnet.hpp"

namespace infer {
namespace {

std::string Prototxt(const benchmark::State& state) {
  const int times = static_cast<int>(state.range(0));
  return tool::ResNetPrototxt({3 * times, 8 * times, 36 * times, 3 * times});
}

/// The picture is small, so that what is timed is not the arithmetic.
Net Load(const std::string& prototxt) {
  return Net::FromMemory(
      prototxt, {},
      {.threads = 1, .input_shapes = {{"data", {1, 3, 32, 32}}}, .use_fillers = true});
}

void ReadAndWire(benchmark::State& state) {
  const std::string prototxt = Prototxt(state);
  while (state.KeepRunning()) Load(prototxt);
}

void Plan(benchmark::State& state) {
  Net net = Load(Prototxt(state));
  net.SummarizePlan();
  // More shapes in turn than a Net keeps plans for.
  for (int run = 0; state.KeepRunning(); ++run) {
    net.input_blobs()[0]->Reshape(1, 3, 33 + run % 20, 32);
    net.SummarizePlan();
  }
}

void ReadEveryBlob(benchmark::State& state) {
  const std::string prototxt = Prototxt(state);
  while (state.KeepRunning()) {
    Net net = Load(prototxt);
    net.Forward();
    for (const std::string& name : net.blob_names()) net.blob_by_name(name)->cpu_data();
  }
}

}  // namespace
}  // namespace infer

int main(int argc, char** argv) {
  for (const auto& [name, body] : {std::pair{"read_and_wire", &infer::ReadAndWire},
                                   {"plan", &infer::Plan},
                                   {"load_run_and_read_every_blob", &infer::ReadEveryBlob}}) {
    benchmark::RegisterBenchmark(name, body)->Arg(1)->Arg(10)->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
