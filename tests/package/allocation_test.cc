// Replaces the global allocator, to count its calls and to make one of them fail.

#include <atomic>
#include <cstdlib>
#include <map>
#include <new>
#include <optional>

#include "tests/support/files.hpp"

namespace {

std::atomic<int> allocations;
std::atomic<int> failing = -1;

void* Allocate(std::size_t size, std::size_t alignment) noexcept {
  if (++allocations == failing) return nullptr;
  return std::aligned_alloc(alignment, (size / alignment + 1) * alignment);
}

void* OrThrow(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

void* operator new(std::size_t size) { return OrThrow(Allocate(size, 16)); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return Allocate(size, 16); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return OrThrow(Allocate(size, static_cast<std::size_t>(alignment)));
}
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return Allocate(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory, const std::nothrow_t&) noexcept { std::free(memory); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

namespace infer::test {
namespace {

TEST(Forward, AllocatesNothingOnceItHasRun) {
  Net net = SeededNet(
      Input("x", {2, 3, 40, 40}) + Conv("x", "a", 32, 5, 2) + Op("LRN", "a", "a") +
          Conv("a", "b", 32, 3, 1) + Conv("b", "c", 32, 3, 1, "group: 32") +
          Op("Eltwise", "a c", "d") +
          Op("Pooling", "d", "e", "pooling_param { kernel_size: 4 stride: 4 }") +
          Op("Deconvolution", "e", "f", "convolution_param { num_output: 4 kernel_size: 3 }") +
          Op("Crop", "f e", "g") +
          Op("BatchNorm", "g", "g", "batch_norm_param { use_global_stats: false }") +
          Op("Concat", "e g", "h") +
          Op("InnerProduct", "h", "i", "inner_product_param { num_output: 5 }") +
          Op("Softmax", "i", "y"),
      {.threads = 2});
  net.blob_by_name("b")->cpu_data();
  net.layer_by_name("a")->blobs()[0]->mutable_cpu_data();
  const int before = allocations;
  net.Forward();
  const int after_first = allocations;
  ASSERT_GT(after_first, before);

  for (int run = 0; run < 3; ++run) {
    net.input_blobs()[0]->Reshape(2, 3, 40, 40);
    net.Reshape();
    net.Forward();
  }
  EXPECT_EQ(allocations, after_first);
}

/// Calls `prepare` and then `action` again and again, and lets the first allocation of `action`
/// fail, then the second, and so on. Calls `check` after each failure.
template <class Prepare, class Action, class Check>
void FailEachAllocation(const Prepare& prepare, const Action& action, const Check& check) {
  for (int nth = 1; !::testing::Test::HasFailure(); ++nth) {
    Net net = prepare();
    failing = allocations + nth;
    std::optional<Error> error;
    try {
      action(net);
    } catch (const Error& thrown) {
      error = thrown;
    } catch (const std::bad_alloc&) {
      error.emplace("out of memory");
    }
    if (const bool reached = allocations >= failing.exchange(-1); !reached) {
      EXPECT_GT(nth, 5);
      return;
    }
    SCOPED_TRACE(fmt::format("allocation {}", nth));
    if (error) {
      EXPECT_THAT(error->what(), HasSubstr("out of memory"));
    }
    check(net);
  }
}

class FailedAllocation : public ::testing::Test {
 protected:
  FailedAllocation() {
    Net source = SeededNet(model_, kPlain);
    source.SaveWeights(weights_);
    source.Forward();
    for (const std::string& name : source.blob_names()) expected_[name] = Values(source, name);
  }

  Net Loaded() const {
    Net net = Net::FromMemory(model_, {}, {.threads = 2});
    net.CopyTrainedLayersFrom(weights_);
    SeedInputs(net, 2);
    return net;
  }

  Net Warm() const {
    Net net = Loaded();
    net.Forward();
    return net;
  }

  void ExpectLastRunIsIntact(const Net& net) const {
    for (const auto& [name, values] : expected_)
      EXPECT_THAT(Values(net, name), Near(values, 1e-4F)) << name;
  }

  /// Whichever allocation of `action` fails, the Net then gives the right values.
  void ExpectUsable(bool warm, void (*action)(Net&)) const {
    FailEachAllocation([&] { return warm ? Warm() : Loaded(); }, action,
                       [&](Net& net) {
                         net.input_blobs()[0]->Reshape(1, 8, 6, 6);
                         SeedInputs(net, 2);
                         net.Forward();
                         ExpectLastRunIsIntact(net);
                       });
  }

  const std::string model_ = Input("x", {1, 8, 6, 6}) + Conv("x", "a", 40, 1) +
                             Op("Scale", "a", "a") + Op("ReLU", "a", "b") +
                             Conv("b", "c", 8, 3, 1) + Op("Eltwise", "x c", "d") +
                             HostLayer("d", "d") + Op("Softmax", "d", "y");
  const TempDir dir_;
  const std::filesystem::path weights_ = dir_.path() / "weights";
  std::map<std::string, Floats> expected_;
};

TEST_F(FailedAllocation, InTheFirstForward) {
  ExpectUsable(/*warm=*/false, [](Net& net) { net.Forward(); });
}

TEST_F(FailedAllocation, AtANewShapeOrNumberOfThreads) {
  ExpectUsable(/*warm=*/true, [](Net& net) {
    net.set_threads(3);
    net.input_blobs()[0]->Reshape(2, 8, 7, 7);
    net.Forward();
  });
}

TEST_F(FailedAllocation, InCloningOrEditingAWeight) {
  ExpectUsable(/*warm=*/true, [](Net& net) {
    const Net clone = net.Clone();
    net.layer_by_name("a")->blobs()[0]->mutable_cpu_data();
    net.ForwardFromTo(2, 4);
  });
}

TEST_F(FailedAllocation, InReadingAnInnerBlob) {
  FailEachAllocation([&] { return Warm(); }, [](Net& net) { net.blob_by_name("c")->cpu_data(); },
                     [&](Net& net) { ExpectLastRunIsIntact(net); });
}

TEST_F(FailedAllocation, InLoadingOrSavingWeights) {
  FailEachAllocation([&] { return Warm(); },
                     [&](Net& net) {
                       net.CopyTrainedLayersFrom(weights_);
                       net.SaveWeights(weights_);
                     },
                     [&](Net& net) {
                       net.Forward();
                       ExpectLastRunIsIntact(net);
                     });
}

}  // namespace
}  // namespace infer::test
