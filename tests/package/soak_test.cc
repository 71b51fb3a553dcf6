// Watches the memory of the whole process.

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <iostream>

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

constexpr int kClones = 4;
constexpr int kRounds = 10;
constexpr int kForwards = 100'000;

/// Far more shapes than a Net keeps plans for.
Shape ShapeNumber(int number) { return {1 + number % 2, 3, 4 + number / 2 % 8, 4 + number / 16}; }
constexpr int kShapes = 128;

/// In kB.
struct Memory {
  double resident = 0;
  double heap = 0;

  static Memory Now() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return {pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e3,
            static_cast<double>(mallinfo2().uordblks) / 1e3};
  }
};

Floats RunAt(Net& net, int shape) {
  net.input_blobs()[0]->Reshape(ShapeNumber(shape));
  SeedInputs(net, shape);
  return Values(*net.Forward()[0]);
}

/// Changes the shape at every fourth Forward, on average, and now and then does something else.
void Work(Net& net, const std::vector<Floats>& expected, unsigned seed) {
  Dice dice(seed);
  for (int run = 0, shape = 0; run < kForwards / kClones / kRounds; ++run) {
    if (dice.Between(0, 3) == 0) shape = dice.Between(0, kShapes - 1);
    ASSERT_THAT(RunAt(net, shape), Near(expected[shape], 1e-4F));
    const int chance = dice.Between(0, 500);
    if (chance == 0) net = net.Clone();
    if (chance == 1) net.set_threads(dice.Between(1, 3));
    if (chance == 2) net.blob_by_name("b")->cpu_data();
    if (chance == 3) net.layer_by_name("a")->blobs()[0]->mutable_cpu_data();
  }
}

TEST(Soak, MemoryStaysFlatOverChangingShapesOnSeveralClones) {
  const std::string model =
      Input("x", ShapeNumber(0)) + Conv("x", "a", 16, 3, 1) + Op("BatchNorm", "a", "a") +
      Op("ReLU", "a", "a") + Conv("a", "b", 16, 3, 1, "group: 16") + Conv("b", "c", 16, 3, 1) +
      Op("Eltwise", "a c", "d") +
      Op("Pooling", "d", "e", "pooling_param { pool: AVE global_pooling: true }") +
      HostLayer("e", "f") + Op("InnerProduct", "f", "g", "inner_product_param { num_output: 10 }") +
      Op("Softmax", "g", "y");
  Net plain = SeededNet(model, kPlain);
  std::vector<Floats> expected(kShapes);
  for (int shape = 0; shape < kShapes; ++shape) expected[shape] = RunAt(plain, shape);

  const Net original = SeededNet(model, {.threads = 1});
  std::vector<Memory> after;
  std::vector<Net> clones;
  while (clones.size() < kClones) clones.push_back(original.Clone());
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::future<void>> workers(kClones);
    for (int i = 0; i < kClones; ++i)
      workers[i] = std::async(std::launch::async, Work, std::ref(clones[i]), std::cref(expected),
                              round * kClones + i);
    for (std::future<void>& worker : workers) worker.get();
    after.push_back(Memory::Now());
    std::cout << fmt::format("{} Forwards: {:.0f} kB resident, {:.0f} kB of heap\n",
                             (round + 1) * kForwards / kRounds, after.back().resident,
                             after.back().heap);
  }
  // The heap varies with the plans that happen to be kept. One block lost in each Forward would
  // take 2,500 kB.
  EXPECT_LT(after.back().heap, after[1].heap + 1000);
  EXPECT_LT(after.back().resident, after[1].resident + 2000);
}

}  // namespace
}  // namespace infer::test
