// Loads a prototxt and plans it. If the net is small, also runs the plan and the plain layers.

#include <algorithm>
#include <limits>
#include <random>
#include <span>

#include "src/net/engine.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {
namespace {

using internal::EngineOf;

/// A large net is slow by rights, and would be taken for a hang.
bool IsSmall(const Net& net) {
  auto values = static_cast<double>(EngineOf(net).weights.parameter_count());
  double multiply_adds = 0;
  for (const internal::Node& node : EngineOf(net).wiring.nodes) {
    for (const internal::NamedBlob* top : node.tops()) values += top->blob.count();
    multiply_adds += node.layer().traits().multiply_adds;
  }
  return values < 3e4 && multiply_adds < 3e5;
}

/// One of three kinds: fractions, valid labels and indices, or what no layer expects.
void Fill(std::span<float> values, unsigned kind, std::minstd_rand& random) {
  using Limits = std::numeric_limits<float>;
  constexpr float kOdd[] = {Limits::quiet_NaN(),
                            Limits::infinity(),
                            -Limits::infinity(),
                            Limits::max(),
                            Limits::denorm_min(),
                            3e9F,
                            -3e9F,
                            -1,
                            0};
  for (float& value : values) {
    value = kind == 1 ? static_cast<float>(random() % 2)
                      : static_cast<float>(random() % 256) / 64 - 0.99F;
    if (kind == 2 && random() % 4 == 0) value = kOdd[random() % std::size(kOdd)];
  }
}

void Run(Net& net, unsigned kind) {
  std::minstd_rand random;
  EngineOf(net).weights.FillMissing(
      [&](const Shape& /*shape*/, std::span<float> values) { Fill(values, 0, random); });
  for (Blob* input : net.input_blobs()) Fill(input->mutable_cpu_span(), kind, random);
  net.Forward();
  for (const std::string& name : net.blob_names()) net.blob_by_name(name)->cpu_data();
}

}  // namespace

void Fuzz(std::string_view input) {
  // So that a kept input does the same again.
  unsigned choice = 0;
  for (const unsigned char c : input) choice += c;

  Refusal([&] {
    Net fast = Net::FromMemory(input, {}, {.threads = choice % 5 == 0 ? 3 : 1});
    fast.SummarizePlan();
    if (!IsSmall(fast)) return;
    Net plain = Net::FromMemory(input, {}, {.threads = 1, .reference = true, .use_fillers = true});
    Refusal([&] { Run(plain, choice % 3); });
    Refusal([&] { Run(fast, choice % 3); });
    if (choice % 2 == 0 || fast.input_blobs().empty()) return;

    // One axis of one input changes a little.
    Blob& blob = *fast.input_blobs()[choice % fast.input_blobs().size()];
    Shape shape = blob.shape();
    if (!shape.empty()) shape[choice / 2 % shape.size()] ^= static_cast<int>(choice / 8 % 4);
    blob.Reshape(shape);
    fast.Reshape();
    if (IsSmall(fast)) Run(fast, choice % 3);
  });
}

}  // namespace infer::fuzz
