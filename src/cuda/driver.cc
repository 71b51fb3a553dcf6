#include "src/gpu/driver.hpp"

#include <cublasLt.h>

#include <string>
#include <string_view>

#include "infer/version.hpp"
#include "src/cuda/context.hpp"
#include "src/cuda/errors.hpp"
#include "src/cuda/launch.hpp"
#include "src/cuda/stream.hpp"

namespace infer::cuda {
namespace {

using gpu::Status;

constexpr bool Same(Status ours, cudaError_t theirs) { return static_cast<int>(ours) == theirs; }

static_assert(Same(Status::kOutOfMemory, cudaErrorMemoryAllocation) &&
              Same(Status::kInitializationError, cudaErrorInitializationError) &&
              Same(Status::kStubLibrary, cudaErrorStubLibrary) &&
              Same(Status::kInsufficientDriver, cudaErrorInsufficientDriver) &&
              Same(Status::kDevicesUnavailable, cudaErrorDevicesUnavailable) &&
              Same(Status::kNoDevice, cudaErrorNoDevice) &&
              Same(Status::kNoKernelImage, cudaErrorNoKernelImageForDevice) &&
              Same(Status::kUnsupportedPtx, cudaErrorUnsupportedPtxVersion) &&
              Same(Status::kSystemNotReady, cudaErrorSystemNotReady) &&
              Same(Status::kDriverMismatch, cudaErrorSystemDriverMismatch) &&
              Same(Status::kCompatNotSupported, cudaErrorCompatNotSupportedOnDevice));

template <class GetProperty>
std::string VersionOf(GetProperty get) {
  std::string version;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    get(part, &number);
    version += (version.empty() ? "" : ".") + std::to_string(number);
  }
  return version;
}

/// As nvidia-smi writes it.
std::string UuidText(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return text;
}

class Driver final : public gpu::Driver {
 public:
  gpu::About about() override {
    gpu::About about{.cudnn = VersionOf(cudnnGetProperty),
                     .cublas = VersionOf(cublasLtGetProperty),
                     .architectures = Architectures()};
    cudaRuntimeGetVersion(&about.runtime);
    cudaDriverGetVersion(&about.driver);
    return about;
  }

  std::string Name(Status status) override {
    return cudaGetErrorName(static_cast<cudaError_t>(status));
  }

  Status CountDevices(int& count) override {
    return static_cast<Status>(cudaGetDeviceCount(&count));
  }

  GpuInfo Describe(int ordinal) override {
    cudaDeviceProp properties{};
    Check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
    char pci_id[32] = "";
    Check(cudaDeviceGetPCIBusId(pci_id, sizeof pci_id, ordinal), "cudaDeviceGetPCIBusId");
    return {.ordinal = ordinal,
            .name = properties.name,
            .capability_major = properties.major,
            .capability_minor = properties.minor,
            .memory_bytes = properties.totalGlobalMem,
            .uuid = UuidText(properties.uuid),
            .pci_id = pci_id};
  }

  Status Start(int ordinal) override {
    const std::scoped_lock lock(CaptureMutex());
    cudaError_t status = cudaSetDevice(ordinal);
    // A kernel with nothing to do still shows whether there is code for this card.
    if (status == cudaSuccess) status = Launch(gpu::ZeroKernel{}, cudaStreamLegacy);
    if (status == cudaSuccess) status = cudaStreamSynchronize(cudaStreamLegacy);
    if (status != cudaSuccess) cudaGetLastError();
    return static_cast<Status>(status);
  }

  gpu::Resources ResourcesOf(int ordinal) override {
    const auto attribute = [&](cudaDeviceAttr name) {
      int value = 0;
      Check(cudaDeviceGetAttribute(&value, name, ordinal), "cudaDeviceGetAttribute");
      return value;
    };
    return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
            .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
  }

  std::shared_ptr<void> Allocate(int ordinal, std::size_t bytes) override {
    return AllocateOnDevice(ordinal, bytes);
  }

  std::shared_ptr<void> AllocatePinned(int ordinal, std::size_t bytes) override {
    const std::scoped_lock lock(CaptureMutex());
    UseDevice(ordinal);
    void* data = nullptr;
    Check(cudaMallocHost(&data, bytes), "cudaMallocHost");
    return {data, Destroy<cudaFreeHost>{ordinal}};
  }

  std::size_t FreeBytes(int ordinal) override {
    UseDevice(ordinal);
    std::size_t free = 0;
    std::size_t total = 0;
    Check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return free;
  }

  std::shared_ptr<void> LockPages(int ordinal, void* pages, std::size_t bytes) override {
    const std::scoped_lock lock(CaptureMutex());
    UseDevice(ordinal);
    if (cudaHostRegister(pages, bytes, cudaHostRegisterPortable) == cudaSuccess)
      return {pages, Destroy<cudaHostUnregister>{ordinal}};
    cudaGetLastError();
    return nullptr;
  }

  void WaitUntilIdle(int ordinal) noexcept override {
    if (MustLeaveHandles()) return;
    const std::scoped_lock lock(CaptureMutex());
    if (cudaSetDevice(ordinal) == cudaSuccess) cudaDeviceSynchronize();
  }

  // Both of these calls may return before the GPU has finished, hence the wait.
  void Zero(int ordinal, void* data, std::size_t bytes) override {
    UseDevice(ordinal);
    Check(cudaMemset(data, 0, bytes), "cudaMemset");
    Check(cudaStreamSynchronize(cudaStreamLegacy), "cudaMemset");
  }

  void Copy(int ordinal, gpu::Direction direction, const void* from, void* to,
            std::size_t bytes) override {
    UseDevice(ordinal);
    Check(cudaMemcpy(to, from, bytes, KindOf(direction)), "cudaMemcpy");
    Check(cudaStreamSynchronize(cudaStreamLegacy), "cudaMemcpy");
  }

  std::unique_ptr<gpu::Stream> OpenStream(int ordinal) override {
    return cuda::OpenStream(ordinal);
  }
};

}  // namespace
}  // namespace infer::cuda

infer::gpu::Driver* InferGpuDriver(const char* version) {
  static auto* const driver = new infer::cuda::Driver;
  return std::string_view(version) == infer::kVersion ? driver : nullptr;
}
