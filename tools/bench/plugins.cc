// What a plug-in costs. Replaces each ReLU of a model by a plug-in that computes the same, in each
// of its forms, and times all of them in turn.
//
//     bench_plugins deploy.prototxt weights.caffemodel

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <regex>
#include <string>
#include <vector>

#include "infer/infer.hpp"
#include "infer/testing.hpp"
#include "src/core/limits.hpp"
#include "src/core/stopwatch.hpp"
#include "src/os/file.hpp"

namespace {

constexpr int kRounds = 60;

/// Read at run time, so that the compiler does not see a ReLU.
float ReadThreshold(const infer::Params& layer) {
  return layer.block("thresholded_relu_param").get("threshold", 0.0F);
}

class Plain : public infer::Layer {
 public:
  explicit Plain(const infer::Params& layer) : threshold_(ReadThreshold(layer)) {}

  void Reshape(infer::Bottoms bottom, infer::Tops top) override { top[0]->ReshapeLike(*bottom[0]); }

  void Forward_cpu(infer::Bottoms bottom, infer::Tops top) override {
    std::ranges::transform(bottom[0]->cpu_span(), top[0]->mutable_cpu_data(),
                           [threshold = threshold_](float x) { return x > threshold ? x : 0.0F; });
  }

 protected:
  float threshold_;
};

class Lowered final : public Plain {
 public:
  using Plain::Plain;

  infer::LayerTraits traits() const override { return {.form = infer::Form::kLowered}; }

  void Lower(infer::Ops& ops, infer::BottomTensors bottom, infer::TopTensors top) const override {
    top[0] = ops.Multiply(bottom[0], ops.Threshold(bottom[0], threshold_));
  }
};

class Pointwise final : public infer::PointwiseLayer {
 public:
  explicit Pointwise(const infer::Params& layer) : threshold_(ReadThreshold(layer)) {}

  infer::PointwiseFunction function() const override {
    return [threshold = threshold_](float x) { return x > threshold ? x : 0.0F; };
  }

 private:
  float threshold_;
};

struct Entry {
  std::string type;
  infer::Net net;
  std::vector<double> seconds{};

  double MedianMs() {
    std::ranges::sort(seconds);
    return 1e3 * seconds[seconds.size() / 2];
  }
};

void Compare(const std::string& model, const char* weights, int threads) {
  std::vector<Entry> entries;
  for (const std::string type : {"ReLU", "Pointwise", "Lowered", "Plain"}) {
    const std::string text = std::regex_replace(model, std::regex(R"("ReLU")"), '"' + type + '"');
    infer::Net net =
        infer::Net::FromMemory(text, {}, {.device = infer::Device::Cpu(), .threads = threads});
    net.CopyTrainedLayersFrom(weights);
    infer::SeedInputs(net, -1, 1);
    infer::CheckAgainstReference(net, 1e-3F);
    entries.push_back({type, std::move(net)});
  }
  for (int round = 0; round < kRounds; ++round) {
    for (Entry& entry : entries) {
      entry.net.Forward();  // Brings its weights back into the caches.
      const infer::internal::Stopwatch watch;
      entry.net.Forward();
      entry.seconds.push_back(watch.seconds());
    }
  }
  for (Entry& entry : entries) {
    fmt::print("{} threads  {:3} x {:9} {:8.3f} ms  {:.2f}x\n", entry.net.threads(),
               std::ranges::count(entry.net.layers(), entry.type, &infer::Layer::type), entry.type,
               entry.MedianMs(), entry.MedianMs() / entries[0].MedianMs());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw infer::Error("usage: bench_plugins MODEL WEIGHTS");
  infer::RegisterLayer<Plain>("Plain");
  infer::RegisterLayer<Lowered>("Lowered");
  infer::RegisterLayer<Pointwise>("Pointwise");
  const std::string model = infer::os::ReadFile(argv[1], infer::limits::kPrototxtBytes);
  for (const int threads : {1, 0}) Compare(model, argv[2], threads);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
