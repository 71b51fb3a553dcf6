// Runs every candidate for the layers of well-known networks, compares it with the definition on
// the CPU, and times it. Each prints a line that starts with "candidate", for the GPU bundle's
// report.

#include <algorithm>

#include "src/gpu/methods/filters.hpp"
#include "src/gpu/methods/trial.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/gpu/operations.hpp"

namespace infer::test {
namespace {

using Kind = gpu::Epilogue::Kind;

/// As many of each family as tuning would time.
constexpr int kMostMembers = 8;

/// A layer's operation for a batch, on maps that are `shrink` times smaller than the network's.
struct Case {
  const char* name;
  std::function<gpu::Operation(int pictures, int shrink, const Storage&)> make;
};

Case Convolution(const char* name, int side, int inputs, int outputs, plan::Window window,
                 int groups = 1, bool residual = false, float limit = INFINITY,
                 bool transposed = false) {
  return {name, [=](int pictures, int shrink, const Storage& storage) {
            gpu::Epilogue epilogue = storage.EpilogueOf(Kind::kClip, outputs, residual);
            epilogue.high = limit;
            const int length = gpu::DivideUp(side, shrink);
            return ConvolutionOf(
                {pictures, {length, length, inputs}, outputs, window, groups, transposed}, storage,
                epilogue);
          }};
}

std::vector<Case> Cases() {
  using Pooling = plan::Pooling::Kind;
  return {
      Convolution("Stem", 224, 3, 64, Square(7, 2, 3)),
      Convolution("Wide3x3", 56, 64, 64, Square(3, 1, 1)),
      Convolution("Deep3x3", 14, 256, 256, Square(3, 1, 1)),
      Convolution("Residual1x1", 28, 128, 512, Square(1), 1, true),
      Convolution("Strided1x1", 28, 512, 256, Square(1, 2)),
      Convolution("Relu6After1x1", 56, 24, 144, Square(1), 1, false, 6),
      Convolution("Inception5x5", 28, 32, 96, Square(5, 1, 2)),
      Convolution("Dilated", 19, 128, 256, Square(3, 1, 6, 6)),
      Convolution("Grouped", 28, 256, 256, Square(3, 1, 1), 32),
      Convolution("Depthwise", 56, 144, 144, Square(3, 1, 1), 144, false, 6),
      Convolution("StridedDepthwise", 14, 576, 576, Square(3, 2, 1), 576, false, 6),
      Convolution("Deconvolution", 28, 64, 32, Square(4, 2, 1), 1, false, INFINITY, true),
      Convolution("InnerProduct", 1, 2048, 1000, Square(1)),
      {"UnalignedSlice",
       [](int pictures, int /*shrink*/, const Storage& storage) {
         const Storage slice{storage.half, 5, 1};
         return ConvolutionOf({pictures, {10, 10, 24}, 21, Square(1)}, slice,
                              slice.EpilogueOf(Kind::kLeaky, 21, true));
       }},
      {"MaxPooling",
       [](int pictures, int shrink, const Storage& storage) {
         return PoolingOf(pictures, {112 / shrink, 112 / shrink, 64}, {Pooling::kMax, Square(3, 2)},
                          storage);
       }},
      {"GlobalPooling",
       [](int pictures, int /*shrink*/, const Storage& storage) {
         return PoolingOf(pictures, {7, 7, 2048}, {Pooling::kAverage, Square(7)}, storage);
       }},
      {"Softmax",
       [](int pictures, int /*shrink*/, const Storage& storage) {
         return gpu::NormalizeKernel{pictures * 1000, 1000, true, 0, storage.Of(1000),
                                     storage.Of(1000)};
       }},
      {"Lrn",
       [](int pictures, int shrink, const Storage& storage) {
         return gpu::LrnKernel{
             pictures * 3136 / shrink * 64, 64, {5, 1, 0.75F, 1}, storage.Of(64), storage.Of(64)};
       }},
      {"Input",
       [](int pictures, int shrink, const Storage& storage) {
         const int area = 224 * 224 / shrink;
         return gpu::TransposeKernel{pictures * area * 3, 3, area, Storage().Of(area),
                                     storage.Of(3)};
       }},
      {"Sum",
       [](int pictures, int shrink, const Storage& storage) {
         const gpu::Tensor values = storage.Of(64);
         return gpu::EltwiseKernel{
             pictures * 3136 / shrink * 64, 64, {}, 1, values, values, values, {}};
       }},
  };
}

/// One operation, with the same values on the host and on the card.
class Bench {
 public:
  Bench(gpu::Session& session, const gpu::Operation& operation)
      : session_(session), host_(operation) {
    on_card_ = host_.Moved([&](std::span<const std::byte> array) {
      return const_cast<std::byte*>(
          static_cast<const std::byte*>(memory_.emplace_back(session.card().Put(array)).get()));
    });
    gpu::Operation copy = host_.operation();
    const gpu::Operand output = gpu::OperandsOf(copy).back();
    for (std::uint32_t i = 0; i < 2000; ++i) {
      const auto at = static_cast<int>(gpu::Scramble(i) % (output.pixels * output.channels));
      const int pixel = at / output.channels, channel = at % output.channels;
      samples_.push_back({pixel, channel,
                          std::visit([&](const auto& op) { return op.At(pixel, channel); }, copy)});
    }
  }

  /// The method's largest error, as a share of the largest value.
  float Error(const gpu::Method& method) {
    gpu::Operation operation = on_card_;
    gpu::Stream& stream = session_.stream();
    gpu::Card& card = session_.card();
    const auto scratch = card.AllocateRaw(method.scratch_bytes());
    std::shared_ptr<void> filters, bias;
    if (auto* op = std::get_if<gpu::ConvolveKernel>(&operation)) {
      bias = card.AllocateRaw(sizeof(float) * op->channels);
      gpu::ConvertBias(stream, *op, bias.get());
      if (const auto layout = method.filter_layout(); layout != gpu::FilterLayout::kPlain) {
        filters = card.AllocateRaw(gpu::FilterBytes(*op, layout));
        gpu::PackFilters(stream, *op, layout, filters.get());
        op->weights = gpu::FiltersAt(*op, layout, filters.get());
      }
    }
    gpu::Tensor out = *gpu::OperandsOf(operation).back().tensor;
    stream.Fill(out.data, gpu::kPoisonByte, host_.output().size());
    method.Enqueue(stream, operation, {scratch.get(), bias.get()});
    stream.Synchronize();
    card.Download(out.data, host_.output().data(), host_.output().size());
    out.data = host_.output().data();
    float largest = 0, error = 0;
    for (const auto& [pixel, channel, expected] : samples_) {
      const float difference = std::abs(out.Load(pixel, channel) - expected);
      largest = std::max(largest, std::abs(expected));
      error = std::isnan(difference) ? INFINITY : std::max(error, difference);
    }
    return error / largest;
  }

 private:
  struct Sample {
    int pixel;
    int channel;
    float expected;
  };

  gpu::Session& session_;
  OnHost host_;
  gpu::Operation on_card_;
  std::vector<std::shared_ptr<const void>> memory_;
  std::vector<Sample> samples_;
};

void Compare(gpu::Session& session, const gpu::Operation& operation, Precision precision,
             const std::string& title) {
  Bench bench(session, operation);
  gpu::Trial trial(session, operation, precision, {});
  int passed = 0;
  for (const gpu::Family& family : gpu::FamiliesFor(session, operation, precision)) {
    int built = 0;
    for (const std::string& member : family.list()) {
      const std::unique_ptr<gpu::Method> method = family.build(member);
      if (!method || method->scratch_bytes() > NetOptions().gpu_workspace_limit) continue;
      const std::string fault = trial.Check(*method);
      const std::optional<double> seconds = trial.Time(*method, INFINITY);
      const float error = seconds ? bench.Error(*method) : INFINITY;
      fmt::print("candidate\t{}\t{}\t{}\t{:.1f}\t{:.1e}\t{}\n", title, family.name, member,
                 1e6 * seconds.value_or(INFINITY), error, fault);
      // A library may offer a plan that fails its check. It must not pass one that is wrong.
      EXPECT_TRUE(fault.empty() || (OnRealGpu() && !member.empty()))
          << family.name << ": " << fault;
      if (fault.empty()) {
        EXPECT_LE(error, precision == Precision::kFp32 ? 1e-4F : 5e-3F)
            << family.name << " " << member;
        ++passed;
      }
      if (++built == kMostMembers) break;
    }
  }
  EXPECT_GT(passed, 0);
}

class Candidates : public ::testing::TestWithParam<int> {};

TEST_P(Candidates, AgreeWithTheCpu) {
  const Case layer = Cases()[GetParam()];
  const auto session = std::make_shared<gpu::Session>(0);
  gpu::Session::Work work(*session);
  for (const auto& [precision, name] : {std::pair{Precision::kFp32, "fp32"},
                                        {Precision::kTf32, "tf32"},
                                        {Precision::kFp16, "fp16"}}) {
    for (const int pictures : OnRealGpu() ? std::vector{1, 64} : std::vector{2}) {
      const std::string title = fmt::format("{}, {}, batch {}", layer.name, name, pictures);
      SCOPED_TRACE(title);
      Compare(*session, layer.make(pictures, OnRealGpu() ? 1 : 7, {precision == Precision::kFp16}),
              precision, title);
    }
  }
  work.Finish();
}

INSTANTIATE_TEST_SUITE_P(Layers, Candidates, ::testing::Range(0, static_cast<int>(Cases().size())),
                         [](const auto& test) { return Cases()[test.param].name; });

}  // namespace
}  // namespace infer::test
