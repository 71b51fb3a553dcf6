#include "src/gpu/driver.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "infer/version.hpp"
#include "tests/gpu/stand_in/memory.hpp"
#include "tests/gpu/stand_in/settings.hpp"
#include "tests/gpu/stand_in/stand_in.hpp"
#include "tests/gpu/stand_in/stream.hpp"

namespace infer::stand_in {
namespace {

std::size_t MemorySize() { return Setting("STAND_IN_MEMORY", 8'000'000'000); }

class Driver final : public gpu::Driver {
 public:
  gpu::About about() override {
    return {.runtime = 13000,
            .driver = static_cast<int>(Setting("STAND_IN_DRIVER", 13000)),
            .cudnn = std::to_string(Setting("STAND_IN_CUDNN", 0)),
            .cublas = "none",
            .architectures = {75, 80},
            .stand_in = true};
  }

  std::string Name(gpu::Status status) override {
    return "error " + std::to_string(static_cast<int>(status));
  }

  gpu::Status CountDevices(int& count) override {
    const auto status = static_cast<gpu::Status>(Setting("STAND_IN_COUNT_STATUS", 0));
    if (status != gpu::Status::kSuccess) return status;
    count = static_cast<int>(Setting("STAND_IN_GPUS", 2));
    return count > 0 ? status : gpu::Status::kNoDevice;
  }

  GpuInfo Describe(int ordinal) override {
    const auto capability = static_cast<int>(Setting("STAND_IN_CAPABILITY", 86));
    return {.ordinal = ordinal,
            .name = "stand-in, not a real GPU",
            .capability_major = capability / 10,
            .capability_minor = capability % 10,
            .memory_bytes = MemorySize(),
            .uuid = "GPU-stand-in-" + std::to_string(ordinal),
            .pci_id = "FFFF:0" + std::to_string(ordinal) + ":00.0"};
  }

  gpu::Status Start(int ordinal) override {
    Touch(ordinal);
    return static_cast<gpu::Status>(Setting("STAND_IN_START_STATUS", 0));
  }

  gpu::Resources ResourcesOf(int /*ordinal*/) override {
    return {.multiprocessors = 72,
            .shared_bytes = static_cast<int>(Setting("STAND_IN_SHARED_BYTES", 99 << 10))};
  }

  std::shared_ptr<void> Allocate(int ordinal, std::size_t bytes) override {
    return bytes <= FreeBytes(ordinal) ? AllocateDevice(ordinal, bytes) : nullptr;
  }

  std::shared_ptr<void> AllocatePinned(int ordinal, std::size_t bytes) override {
    Touch(ordinal);
    return stand_in::AllocatePinned(bytes);
  }

  std::size_t FreeBytes(int ordinal) override {
    Touch(ordinal);
    return MemorySize() - std::min(BytesInUse(ordinal), MemorySize());
  }

  std::shared_ptr<void> LockPages(int ordinal, void* pages, std::size_t bytes) override {
    Touch(ordinal);
    Require(reinterpret_cast<std::uintptr_t>(pages) % getpagesize() == 0 && !IsPinned(pages, 1),
            "locked memory shares a page with other memory");
    return HasFault("no_page_locking") ? nullptr : MarkPinned(pages, bytes);
  }

  void WaitUntilIdle(int ordinal) noexcept override {
    Touch(ordinal);
    DrainAll(ordinal);
  }

  void Zero(int ordinal, void* data, std::size_t bytes) override {
    Touch(ordinal);
    RunOnDevice(ordinal, [&] { std::memset(data, 0, bytes); });
  }

  void Copy(int ordinal, gpu::Direction /*direction*/, const void* from, void* to,
            std::size_t bytes) override {
    Touch(ordinal);
    ++counters().copies;
    RunOnDevice(ordinal, [&] { std::memcpy(to, from, bytes); });
  }

  std::unique_ptr<gpu::Stream> OpenStream(int ordinal) override {
    Touch(ordinal);
    return std::make_unique<Stream>(ordinal);
  }
};

}  // namespace

}  // namespace infer::stand_in

infer::gpu::Driver* InferGpuDriver(const char* version) {
  static infer::stand_in::Driver driver;
  return std::string_view(version) == infer::kVersion ? &driver : nullptr;
}
