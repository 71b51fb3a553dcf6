#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "src/core/device_memory.hpp"
#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

using Head = SyncedMemory::Head;

/// While it lives, memory goes to `device`, as it does inside a Net's layer.
struct ScopedDevice final : internal::DeviceHandle {
  explicit ScopedDevice(std::shared_ptr<internal::DeviceMemory> gpu) : device(std::move(gpu)) {
    current() = this;
  }
  ScopedDevice(const ScopedDevice&) = delete;
  ScopedDevice& operator=(const ScopedDevice&) = delete;
  ~ScopedDevice() override { current() = nullptr; }

  std::shared_ptr<internal::DeviceMemory> Open() override { return device; }

  std::shared_ptr<internal::DeviceMemory> device;
};

struct CountingDevice final : internal::DeviceMemory {
  int ordinal() const override { return 0; }
  std::shared_ptr<void> Allocate(std::size_t bytes) override {
    ++live;
    return {std::calloc(bytes, 1), [this](void* device) {
              --live;
              std::free(device);
            }};
  }
  void Upload(const void* host, void* device, std::size_t bytes) override {
    ++uploads;
    std::memcpy(device, host, bytes);
  }
  void Download(const void* device, void* host, std::size_t bytes) override {
    ++downloads;
    std::memcpy(host, device, bytes);
  }

  int live = 0;
  int uploads = 0;
  int downloads = 0;
};

TEST(SyncedMemory, CopiesOnlyWhenTheOtherSideChanged) {
  const auto device = std::make_shared<CountingDevice>();
  {
    SyncedMemory memory(sizeof(int));
    const ScopedDevice scope(device);
    EXPECT_EQ(memory.head(), Head::kUninitialized);

    *static_cast<int*>(memory.mutable_cpu_data()) = 7;
    EXPECT_EQ(memory.head(), Head::kAtCpu);
    EXPECT_EQ(device->live, 0);

    EXPECT_EQ(*static_cast<const int*>(memory.gpu_data()), 7);
    memory.gpu_data();
    memory.cpu_data();
    EXPECT_EQ(memory.head(), Head::kSynced);

    *static_cast<int*>(memory.mutable_gpu_data()) = 8;
    EXPECT_EQ(memory.head(), Head::kAtGpu);
    EXPECT_EQ(device->downloads, 0);
    EXPECT_EQ(*static_cast<const int*>(memory.cpu_data()), 8);
    memory.cpu_data();
    EXPECT_EQ(memory.head(), Head::kSynced);
    EXPECT_EQ(device->uploads, 1);
    EXPECT_EQ(device->downloads, 1);
  }
  EXPECT_EQ(device->live, 0);
}

TEST(SyncedMemory, StartsOnTheGpuWithoutACopy) {
  const auto device = std::make_shared<CountingDevice>();
  SyncedMemory memory(sizeof(int));
  const ScopedDevice scope(device);
  EXPECT_EQ(*static_cast<const int*>(memory.gpu_data()), 0);
  EXPECT_EQ(memory.head(), Head::kAtGpu);
  EXPECT_EQ(device->uploads, 0);
}

TEST(SyncedMemory, KeepsItsDataWhenThereIsNoGpu) {
  const ScopedEnv no_module("INFER_CUDA_MODULE", "/no/such.so");
  Blob blob({2});
  Set(blob, {1, 2});
  EXPECT_THAT(ErrorOf([&] { blob.mutable_gpu_data(); }), HasSubstr("GPU 0 was requested"));
  EXPECT_THAT(Values(blob), ElementsAre(1, 2));
}

TEST(Blob, IsZeroAndAlignedWhetherSmallOrLarge) {
  for (const int count : {0, 5, 1 << 20}) {
    const Blob blob({count});
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(blob.cpu_data()) % 64, 0U);
    EXPECT_EQ(Values(blob), Floats(count));
  }
}

TEST(Blob, MovesOnlyWhenItOutgrowsItsStorage) {
  Blob blob({2, 3});
  Set(blob, Ramp(6));
  const float* data = blob.cpu_data();
  blob.Reshape({4});
  blob.Reshape(1, 1, 3, 2);
  EXPECT_EQ(blob.cpu_data(), data);
  EXPECT_EQ(Values(blob), Ramp(6));
  blob.Reshape({7});
  EXPECT_EQ(Values(blob), Floats(7));
}

TEST(Blob, AnswersAboutItsShape) {
  const Blob blob({2, 3, 4});
  EXPECT_EQ(blob.shape(-1), 4);
  EXPECT_EQ(blob.count(1), 12);
  EXPECT_EQ(blob.count(1, 1), 1);
  EXPECT_EQ(blob.width(), 1);
  EXPECT_EQ(blob.shape_string(), "2 3 4 (24)");
  EXPECT_EQ(Blob(Shape{}).count(), 1);
  EXPECT_EQ(Blob().count(), 0);
  EXPECT_EQ(ErrorOf([&] { blob.shape(3); }), "there is no axis 3 in shape 2x3x4");
  EXPECT_THAT(ErrorOf([] { Blob({1, 1, 1, 1, 1}).num(); }), HasSubstr("more axes"));
}

TEST(Blob, RefusesImpossibleShapesAndKeepsItsOwn) {
  Blob blob({2});
  EXPECT_THAT(ErrorOf([&] { blob.Reshape({3, -1}); }), HasSubstr("negative"));
  EXPECT_THAT(ErrorOf([&] { blob.Reshape({65536, 65536}); }), HasSubstr("limit"));
  EXPECT_THAT(ErrorOf([&] { blob.Reshape({0, 65536, 65536}); }), HasSubstr("limit"));
  EXPECT_THAT(ErrorOf([&] { blob.Reshape(Shape(33, 1)); }), HasSubstr("limit"));
  EXPECT_THAT(blob.shape(), ElementsAre(2));
}

}  // namespace
}  // namespace infer::test
