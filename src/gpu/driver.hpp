#pragma once

// The seam between libinfer and a GPU module: libinfer_cuda.so, or the tests' stand-in. It is thin,
// so that all that decides anything lies on this side of it, and is tested without a GPU. It is no
// public interface: a module must come from the same release. Failures are thrown as Error.

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "infer/device.hpp"
#include "infer/layer.hpp"
#include "src/gpu/kernels/kernel.hpp"

namespace infer::gpu {

/// A tensor as cuDNN takes it: always in the order N, C, H, W, with strides in values.
struct Layout {
  std::array<std::int64_t, 4> dims{};
  std::array<std::int64_t, 4> strides{};

  auto operator<=>(const Layout&) const = default;
};

/// What a library does to a sum before it stores it, in the one order that cuDNN can fuse.
struct Fusion {
  bool residual = false;
  bool bias = false;  // One for each output channel, of the same type as y.
  bool relu = false;
  float relu_limit = std::numeric_limits<float>::infinity();  // Finite only for cuDNN.

  auto operator<=>(const Fusion&) const = default;
};

/// For cuDNN: y = [ReLU](convolution of x with w [+ z] [+ bias]).
struct ConvolutionSpec {
  Precision precision = Precision::kFp32;
  bool transposed = false;  // cuDNN's backward-data operation, with x for its dy and y for its dx.
  Layout x{};
  Layout w{};  // Its channels imply the groups.
  Layout y{};
  Layout z{};
  std::array<std::int64_t, 2> pad{};
  std::array<std::int64_t, 2> stride{};
  std::array<std::int64_t, 2> dilation{};
  Fusion fusion{};

  auto operator<=>(const ConvolutionSpec&) const = default;
};

/// For cuBLASLt: y[row][output] = [ReLU](the dot product of x[row] and w[output] [+ z] [+ bias]).
/// With a `batch` above 1, the matrices of each operand follow one another without gaps.
struct ProductSpec {
  Precision precision = Precision::kFp32;
  int rows = 1;
  int inputs = 1;
  int outputs = 1;
  int batch = 1;
  int x_stride = inputs;  // From one row to the next, in values.
  int y_stride = outputs;
  int z_stride = outputs;
  Fusion fusion{};
};

using LibrarySpec = std::variant<ConvolutionSpec, ProductSpec>;

struct PlanOffer {
  /// Means the same plan in any process that has the same card and libraries. Plans whose names
  /// start with the same two words differ only in their settings.
  std::string name;

  /// Whether it is one that takes nearly any problem, and is slow at most.
  bool generic = false;
};

class Stream;

/// One of a library's ways to compute a spec. It belongs to the thread of the stream that built it,
/// and may run on any of that thread's streams.
class LibraryPlan {
 public:
  /// Each starts at a multiple of 16 bytes, and the workspace at one of 256.
  struct Arguments {
    const void* x;
    const void* w;
    void* y;
    const void* z;
    const void* bias;
    void* workspace;
  };

  virtual ~LibraryPlan() = default;

  virtual std::size_t workspace_bytes() const = 0;
  virtual void Enqueue(Stream& stream, const Arguments& arguments) = 0;
};

/// A point in one stream that another can wait for.
class Event {
 public:
  virtual ~Event() = default;
};

/// A CUDA Graph.
class Recording {
 public:
  virtual ~Recording() = default;

  virtual void Enqueue() = 0;
};

enum class Direction { kUpload, kDownload, kOnDevice };

/// A queue of work on one GPU, for one thread at a time. It outlives its plans and recordings.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Makes its GPU the thread's current one, and lets what is queued from now on follow the work
  /// that is on the default stream.
  virtual void Begin() = 0;
  virtual void Synchronize() = 0;
  virtual GpuStream native() = 0;

  /// The host's side must be pinned, and left alone until Synchronize.
  virtual void Copy(Direction direction, const void* from, void* to, std::size_t bytes) = 0;
  virtual void Fill(void* data, int byte, std::size_t bytes) = 0;
  virtual void Launch(const Kernel& kernel) = 0;

  virtual std::unique_ptr<Event> NewEvent() = 0;

  /// Makes `event` stand for all that is queued here so far.
  virtual void Signal(Event& event) = 0;

  /// What is queued from now on follows what `event` stands for now.
  virtual void Wait(Event& event) = 0;

  /// The plans that keep to the precision, likely fastest first.
  virtual std::vector<PlanOffer> ListPlans(const LibrarySpec& spec) = 0;

  /// Null if no such plan takes the spec and keeps to its precision. `name` may be any text.
  virtual std::unique_ptr<LibraryPlan> BuildPlan(const LibrarySpec& spec,
                                                 const std::string& name) = 0;

  /// Records what `work` queues, without running it. Null if that fails. `work` has run before, and
  /// neither allocates nor waits. Other streams join the recording by waiting for an event of it,
  /// and this one has to wait for all of them in the end.
  virtual std::unique_ptr<Recording> Record(const std::function<void()>& work) = 0;

  /// Waits for what `work` queues, and returns the seconds that it took by the GPU's clock.
  virtual double Time(const std::function<void()>& work) = 0;
};

/// Versions are CUDA's numbers, such as 12040 for 12.4.
struct About {
  int runtime = 0;
  int driver = 0;  // The newest CUDA that the driver supports; 0 if there is none.
  std::string cudnn{};
  std::string cublas{};
  std::vector<int> architectures{};  // Those that our kernels were compiled for, such as 86.
  bool stand_in = false;
};

/// What our kernels can use of a GPU.
struct Resources {
  int multiprocessors = 1;
  int shared_bytes = 0;  // The most that one block may have.
};

/// CUDA's error codes, as far as each has an explanation of its own.
enum class Status {
  kSuccess = 0,
  kOutOfMemory = 2,
  kInitializationError = 3,
  kStubLibrary = 34,
  kInsufficientDriver = 35,
  kDevicesUnavailable = 46,
  kNoDevice = 100,
  kNoKernelImage = 209,
  kUnsupportedPtx = 222,
  kSystemNotReady = 802,
  kDriverMismatch = 803,
  kCompatNotSupported = 804,
};

/// A module. Thread-safe, and never destroyed. A call touches no GPU but the one that it names.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual About about() = 0;
  virtual std::string Name(Status status) = 0;

  // These three take no memory on a GPU. Describe leaves out the NUMA node.
  virtual Status CountDevices(int& count) = 0;
  virtual GpuInfo Describe(int ordinal) = 0;
  virtual Resources ResourcesOf(int ordinal) = 0;

  /// Creates the GPU's context, and tries a kernel on it.
  virtual Status Start(int ordinal) = 0;

  /// Aligned to 256 bytes. Null if the GPU has no room. Letting go of it does not wait for the work
  /// that uses it.
  virtual std::shared_ptr<void> Allocate(int ordinal, std::size_t bytes) = 0;
  virtual std::shared_ptr<void> AllocatePinned(int ordinal, std::size_t bytes) = 0;
  virtual std::size_t FreeBytes(int ordinal) = 0;

  /// Pins whole pages of ordinary memory, for all GPUs, while the result lives. Null if the system
  /// refuses.
  virtual std::shared_ptr<void> LockPages(int ordinal, void* pages, std::size_t bytes) = 0;

  /// Waits for all streams of the GPU. For destructors: it leaves an error to the next call.
  virtual void WaitUntilIdle(int ordinal) noexcept = 0;

  // These run on the default stream, and have finished when they return.
  virtual void Zero(int ordinal, void* data, std::size_t bytes) = 0;
  virtual void Copy(int ordinal, Direction direction, const void* from, void* to,
                    std::size_t bytes) = 0;

  virtual std::unique_ptr<Stream> OpenStream(int ordinal) = 0;
};

}  // namespace infer::gpu

/// What a module exports. Returns null unless `version` is the module's own kVersion.
extern "C" INFER_API infer::gpu::Driver* InferGpuDriver(const char* version);
