#include "tests/support/harness.hpp"

#include <algorithm>
#include <cstdlib>

#include "src/cpu/isa.hpp"

namespace infer::test {
namespace {

/// The blobs that a Softmax is the last to write.
std::set<std::string> Probabilities(const Net& net) {
  std::set<std::string> names;
  for (const Layer* layer : net.layers()) {
    for (const std::string& top : layer->top_names()) names.erase(top);
    if (layer->type() == "Softmax") names.insert(layer->top_names()[0]);
  }
  return names;
}

}  // namespace

void ForEachIsa(const std::function<void()>& body) {
  if (current_device().is_gpu()) return body();
  for (const cpu::Isa isa : cpu::AvailableIsas()) {
    const ScopedEnv cap("INFER_ISA", std::string(cpu::Name(isa)));
    SCOPED_TRACE(cpu::Name(isa));
    body();
  }
}

std::set<std::string> ExpectPlanMatchesPlain(const std::string& prototxt) {
  constexpr float kTolerance = 1e-4F;  // Winograd's 4x4 method alone takes a tenth of it.
  SCOPED_TRACE(prototxt);
  Net plain = SeededNet(prototxt, kPlain);
  plain.Forward();
  std::set<std::string> methods;
  ForEachIsa([&] {
    Net fast = SeededNet(prototxt, {.threads = 1});
    Net parallel = SeededNet(prototxt, {.threads = 3});
    for (const std::string& method : Methods(fast)) methods.insert(method);
    fast.Forward();
    // Twice, so that the second run finds the first one's leavings in its memory.
    SeedInputs(parallel, 3);
    parallel.Forward();
    SeedInputs(parallel, 2);
    parallel.Forward();
    for (std::size_t i = 0; i < plain.output_blobs().size(); ++i) {
      const Floats result = Values(*fast.output_blobs()[i]);
      EXPECT_THAT(result, Near(Values(*plain.output_blobs()[i]), kTolerance))
          << plain.output_names()[i];
      EXPECT_THAT(Values(*parallel.output_blobs()[i]), Near(result, 0)) << plain.output_names()[i];
    }
    for (const std::string& name : plain.blob_names()) {
      EXPECT_THAT(Values(fast, name), Near(Values(plain, name), kTolerance)) << name;
    }
    // An error in a Softmax's input becomes a relative error in each probability.
    for (const std::string& name : Probabilities(plain))
      EXPECT_THAT(Values(fast, name), EachNear(Values(plain, name), 10 * kTolerance)) << name;
  });
  return methods;
}

void ExpectGives(const Example& example) {
  SCOPED_TRACE(example.prototxt);
  const auto check = [&](bool reference) {
    Net net = Net::FromMemory(example.prototxt, {}, reference ? kPlain : NetOptions{});
    ASSERT_EQ(net.input_blobs().size(), example.inputs.size());
    for (std::size_t i = 0; i < example.inputs.size(); ++i)
      Set(*net.input_blobs()[i], example.inputs[i]);
    for (std::size_t i = 0; i < example.weights.size(); ++i) {
      Set(*net.layers().back()->blobs().at(i), example.weights[i]);
    }
    net.Forward();
    EXPECT_EQ(net.blob_by_name("y")->shape(), example.shape);
    EXPECT_THAT(Values(net, "y"), Near(example.values)) << (reference ? "plain" : "plan");
  };
  check(true);
  ForEachIsa([&] { check(false); });
}

int NetsToTry(int count) {
  const char* most = std::getenv("INFER_TEST_MOST_NETS");
  return most != nullptr ? std::min(count, std::stoi(most)) : count;
}

std::set<std::string> CheckRandomNets(int count, const std::function<std::string(Dice&)>& write) {
  std::set<std::string> methods;
  for (int seed = 0; seed < NetsToTry(count) && !::testing::Test::HasFailure(); ++seed) {
    Dice dice(seed);
    methods.merge(ExpectPlanMatchesPlain(write(dice)));
  }
  return methods;
}

}  // namespace infer::test
