#include "src/gpu/methods/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "infer/error.hpp"
#include "src/gpu/methods/filters.hpp"

namespace infer::gpu {
namespace {

constexpr int kSamples = 512;
constexpr int kMarginBytes = 256;

/// A convolution's weights are scaled so that its sums have this standard deviation. Some then pass
/// the limit of a ReLU6.
constexpr float kSumDeviation = 3;

struct Findings {
  std::array<Sample, kSamples> samples;
  int audit_fault;
};

/// About how many products make one of a convolution's sums.
double Terms(const ConvolveKernel& op) {
  const auto along = [&](const plan::Slide& slide, int length) {
    return std::min(op.transposed ? DivideUp(slide.kernel, slide.stride) : slide.kernel, length);
  };
  const int depth = op.from.c / op.groups;
  return 1.0 * depth * along(op.window.y, op.from.h) * along(op.window.x, op.from.w);
}

/// How large the values get before an activation or a cancellation makes them small. Their
/// rounding errors are in proportion to that.
float Magnitude(const Operation& operation) {
  if (std::holds_alternative<ConvolveKernel>(operation)) return 4 * kSumDeviation;
  const auto* pool = std::get_if<PoolKernel>(&operation);
  if (pool == nullptr) return 0;
  const plan::Window& window = pool->pooling.window;
  return 1 / std::sqrt(static_cast<float>(window.y.kernel) * static_cast<float>(window.x.kernel));
}

/// That for fp32 admits Winograd's and the FFT's rounding, and is several times too tight for TF32.
float Tolerance(Precision precision, float magnitude) {
  constexpr float kHalfDenormalStep = 0x1p-24F;
  if (precision == Precision::kFp32) return 4e-5F * magnitude;
  return 5e-3F * magnitude + kHalfDenormalStep;
}

}  // namespace

Trial::Trial(Session& session, const Operation& operation, Precision precision,
             std::span<std::byte> spare)
    : card_(session.card()),
      stream_(session.stream()),
      operation_(operation),
      precision_(precision),
      spare_(spare),
      output_(OperandsOf(operation_).back()),
      findings_(Take(sizeof(Findings))) {
  for (const Operand& operand : OperandsOf(operation_)) {
    const std::size_t before = kMarginBytes + operand.tensor->misalignment();
    const std::size_t bytes = before + operand.bytes() + kMarginBytes;
    const std::span memory(Take(bytes), bytes);
    operand.tensor->data = &memory[before];
    if (operand.tensor == output_.tensor) {
      around_output_ = memory;
    } else {
      stream_.Fill(memory.data(), kPoisonByte, bytes);
      FillWithNoise(operand, 1);
    }
  }
  if (Epilogue* epilogue = EpilogueOf(operation_)) {
    for (const float** table : {&epilogue->scale, &epilogue->bias, &epilogue->slopes})
      ReplaceTable(*table, output_.channels);
  }
  if (auto* op = std::get_if<ConvolveKernel>(&operation_)) {
    filters_[FilterLayout::kPlain] = Take(FilterBytes(*op, FilterLayout::kPlain));
    op->weights = FiltersAt(*op, FilterLayout::kPlain, filters_[FilterLayout::kPlain]);
    // The product of two numbers that are uniform from -1 to 1 has a deviation of 1/3.
    FillWithNoise(WeightsOf(*op), static_cast<float>(3 * kSumDeviation / std::sqrt(Terms(*op))));
    if (op->epilogue.bias != nullptr) converted_bias_ = Take(sizeof(float) * op->channels);
  }
}

std::string Trial::Check(const Method& method) {
  SetFirstBias(0);
  std::optional<Call> call;
  try {
    call.emplace(Start(method));
  } catch (const Error& error) {
    return fmt::format("it does not run: {}", error.what());
  }
  if (std::string fault = Inspect(); !fault.empty()) return fault;

  const std::unique_ptr<Recording> graph = stream_.Record([&] { call->Enqueue(stream_); });
  SetFirstBias(NAN);
  Poison(*call);
  graph ? graph->Enqueue() : call->Enqueue(stream_);
  const std::string fault = Inspect();
  return fault.empty() ? "" : "in a CUDA Graph, " + fault;
}

std::optional<double> Trial::Time(const Method& method, double to_beat) {
  constexpr double kLongEnough = 5e-3;  // For the cost of launching not to matter.
  constexpr double kLaunching = 1e-4;   // What that may cost.
  constexpr int kRepeats = 8;
  constexpr int kReplays = 3;
  SetFirstBias(0);
  std::optional<Call> call;
  try {
    call.emplace(Start(method));
  } catch (const Error&) {
    return std::nullopt;
  }
  const double rough = stream_.Time([&] { call->Enqueue(stream_); });
  if (rough > kLongEnough || rough > 2 * to_beat + kLaunching) return rough;
  const std::unique_ptr<Recording> graph = stream_.Record([&] {
    for (int i = 0; i < kRepeats; ++i) call->Enqueue(stream_);
  });
  double best = rough;
  for (int i = 0; graph && i < kReplays; ++i)
    best = std::min(best, stream_.Time([&] { graph->Enqueue(); }) / kRepeats);
  return best;
}

std::byte* Trial::Take(std::size_t bytes) {
  bytes = ScratchPart(bytes);
  if (bytes > spare_.size())
    return static_cast<std::byte*>(allocated_.emplace_back(card_.AllocateRaw(bytes)).get());
  return std::exchange(spare_, spare_.subspan(bytes)).data();
}

void Trial::FillWithNoise(const Operand& operand, float amplitude) {
  stream_.Launch(NoiseKernel{operand.pixels * operand.channels, Divisor(operand.channels), ++seed_,
                             amplitude, *operand.tensor});
}

void Trial::ReplaceTable(const float*& table, int channels) {
  if (table == nullptr) return;
  Tensor noise{Take(sizeof(float) * channels), channels};
  FillWithNoise({&noise, 1, channels}, 1);
  table = static_cast<const float*>(noise.data);
}

void Trial::SetFirstBias(float value) {
  if (converted_bias_ == nullptr) return;
  const auto& op = std::get<ConvolveKernel>(operation_);
  Tensor first{const_cast<float*>(op.epilogue.bias), 1};
  FillWithNoise({&first, 1, 1}, value);  // Noise times 0 or NaN is just that.
  ConvertBias(stream_, op, converted_bias_);
}

Trial::Call Trial::Start(const Method& method) {
  Call call{method, operation_, {nullptr, converted_bias_}};
  if (auto* op = std::get_if<ConvolveKernel>(&call.operation)) {
    const FilterLayout layout = method.filter_layout();
    if (!filters_.contains(layout)) {
      std::byte* packed = Take(FilterBytes(*op, layout));
      PackFilters(stream_, *op, layout, packed);
      filters_[layout] = packed;
    }
    op->weights = FiltersAt(*op, layout, filters_[layout]);
  }
  if (method.scratch_bytes() > spare_.size())
    call.scratch = card_.AllocateRaw(method.scratch_bytes());
  call.memory.scratch = call.scratch ? call.scratch.get() : spare_.data();
  Poison(call);
  call.Enqueue(stream_);
  return call;
}

void Trial::Poison(const Call& call) {
  stream_.Fill(around_output_.data(), kPoisonByte, around_output_.size());
  if (call.method.scratch_bytes() > 0)
    stream_.Fill(call.memory.scratch, kPoisonByte, call.method.scratch_bytes());
}

std::string Trial::Inspect() {
  auto* on_card = reinterpret_cast<Findings*>(findings_);
  const Tensor& out = *output_.tensor;
  const int samples = std::min(kSamples, output_.pixels * output_.channels);
  const auto values = static_cast<std::int64_t>(around_output_.size() / out.value_bytes());
  stream_.Fill(findings_, 0, sizeof(Findings));
  stream_.Launch(SampleKernel{samples, operation_, on_card->samples.data()});
  stream_.Launch(AuditKernel{static_cast<int>(values / AuditKernel::kValuesEach), output_.pixels,
                             output_.channels, kMarginBytes / out.value_bytes(),
                             Divisor(out.stride), out, &on_card->audit_fault});
  stream_.Synchronize();
  Findings findings{};
  card_.Download(findings_, &findings, sizeof findings);

  float magnitude = Magnitude(operation_);
  for (const Sample& sample : findings.samples) {
    if (std::isfinite(sample.expected)) magnitude = std::max(magnitude, std::abs(sample.expected));
  }
  for (const auto& [expected, found] : findings.samples) {
    const bool agree = found == expected || (std::isnan(found) && std::isnan(expected)) ||
                       std::abs(found - expected) <= Tolerance(precision_, magnitude);
    if (!agree) return fmt::format("it gives {} where the simple kernel gives {}", found, expected);
  }
  return findings.audit_fault == 0 ? "" : "it leaves a result unwritten, or writes beside them";
}

}  // namespace infer::gpu
