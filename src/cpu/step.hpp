#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "src/core/thread_pool.hpp"
#include "src/cpu/int8/kernels.hpp"
#include "src/cpu/kernels.hpp"
#include "src/plan/placed.hpp"

namespace infer::cpu {

template <class T>
constexpr T CeilDiv(T count, T size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

template <class T>
constexpr T RoundUp(T count, T size) {
  return CeilDiv(count, size) * size;
}

/// Tables of pointers lie in scratch memory too, which is counted in floats.
inline constexpr std::size_t kFloatsInPointer = 2;
static_assert(sizeof(void*) <= kFloatsInPointer * sizeof(float));

struct Range {
  int begin = 0;
  int end = 0;

  /// Chunk `index` of `total` things that are cut into `parts` nearly equal chunks.
  static Range Chunk(std::int64_t total, int parts, int index) {
    return {static_cast<int>(total * index / parts), static_cast<int>(total * (index + 1) / parts)};
  }

  int size() const { return end - begin; }
};

using plan::Operand;

/// What a program is built for.
struct Machine : Hardware {
  const Kernels& kernels;
  int threads;

  /// Looked up only when needed, since that may have to ask Linux for AMX.
  const Int8Kernels& int8() const { return Int8KernelsFor(isa, dot_product); }
};

/// How a convolution is computed.
struct ConvolutionMethod {
  enum class Kind {
    kDirect,
    kDepthwise,
    kWinograd,
    kVectorProduct,
    kTransposed,
    kDepthwiseTransposed,
    kPlanar,
  };

  Kind kind = Kind::kDirect;
  const WinogradKernels* transforms = nullptr;  // For kWinograd.

  /// Whether its step is a RowStep.
  bool runs_by_rows() const { return kind == Kind::kDirect || kind == Kind::kDepthwise; }
};

/// An op, with all that is needed to run it. Outlives the op's Step.
struct Task : plan::PlacedOp {
  Machine machine;
  bool rectified;  // Whether its first input comes from a ReLU, and so may have many zeros.
  ConvolutionMethod method;  // Only for a Convolution.
};

/// The memory and the threads of one run.
struct Context {
  std::span<const void* const> inputs;
  std::span<float* const> outputs;
  void* saved;
  void* arena;
  // Scratch memory is aligned, and has nothing in it to rely on.
  float* shared_scratch;
  float* threads_scratch;
  std::size_t floats_for_each_thread;
  internal::ThreadPool& pool;

  /// A thread has the same memory in every step, so that it never has to take those cache lines
  /// back from another core.
  float* scratch(int thread) const { return threads_scratch + thread * floats_for_each_thread; }

  /// A piped value has no address, and what this gives for it must not be used.
  float* address(const Operand& value) const {
    return static_cast<float*>(value.placement.Address(arena, saved, inputs));
  }

  Source source(const Operand& value) const { return {address(value), value.placement.stride}; }

  /// The task's output, through its activation.
  Sink sink(const Task& task) const {
    const plan::Activation& activation = task.op.activation;
    return {.data = address(task.output),
            .stride = task.output.placement.stride,
            .activation = activation.kind,
            .low = activation.low,
            .high = activation.high,
            .parameter = activation.parameter,
            .slopes = activation.slopes.empty() ? nullptr : activation.slopes.data()};
  }

  /// Calls `body(range, thread)` on ranges that together make up [0, count). Each of the things
  /// counted costs about as much as moving `cost` floats.
  template <class Body>
  void ForRanges(int count, std::int64_t cost, const Body& body) const {
    if (count == 0) return;
    constexpr std::int64_t kWorthAHandOver = 8192;
    constexpr int kPartsPerThread = 4;  // So that threads which finish early can help.
    const int most = pool.threads() == 1 ? 1 : std::min(count, kPartsPerThread * pool.threads());
    const auto parts =
        static_cast<int>(std::clamp<std::int64_t>(count * cost / kWorthAHandOver, 1, most));
    pool.ForEach(parts,
                 [&](int part, int thread) { body(Range::Chunk(count, parts, part), thread); });
  }
};

/// Runs one op: chooses a method for its shapes, and cuts the work up for the kernels. However it
/// is cut, each result is summed in the same order.
class Step {
 public:
  explicit Step(const Task& task) : task_(task) {}
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  /// For people: "winograd 4x4", say.
  virtual std::string method() const = 0;

  // The floats of scratch memory that it needs: for each thread, and for all of them together.
  virtual std::size_t thread_scratch() const { return 0; }
  virtual std::size_t shared_scratch() const { return 0; }

  /// Packs weights. Called before the first Run.
  virtual void Prepare(internal::ThreadPool& /*pool*/) {}

  /// Allocates nothing.
  virtual void Run(const Context& context) const = 0;

  const Task& task() const { return task_; }

 protected:
  const Operand& in(std::size_t index = 0) const { return task_.inputs[index]; }
  const Operand& out() const { return task_.output; }
  const Kernels& kernels() const { return task_.machine.kernels; }
  int threads() const { return task_.machine.threads; }

 private:
  const Task& task_;
};

/// The step for the task's primitive.
std::unique_ptr<Step> MakeStep(const Task& task);

// What that calls, for each family of primitives.
std::unique_ptr<Step> MakeCall(const Task& task);
std::unique_ptr<Step> MakeCell(const Task& task);
std::unique_ptr<Step> MakeConvolution(const Task& task);
std::unique_ptr<Step> MakeCopy(const Task& task);
std::unique_ptr<Step> MakeDequantize(const Task& task);
std::unique_ptr<Step> MakeElementwise(const Task& task);
std::unique_ptr<Step> MakeExpression(const Task& task);
std::unique_ptr<Step> MakeInput(const Task& task);
std::unique_ptr<Step> MakeInt8Convolution(const Task& task);
std::unique_ptr<Step> MakeLiteral(const Task& task);
std::unique_ptr<Step> MakeMaskStep(const Task& task);
std::unique_ptr<Step> MakeNormalization(const Task& task);
std::unique_ptr<Step> MakeOutput(const Task& task);
std::unique_ptr<Step> MakePooling(const Task& task);
std::unique_ptr<Step> MakeQuantize(const Task& task);
std::unique_ptr<Step> MakeResample(const Task& task);
std::unique_ptr<Step> MakeShuffle(const Task& task);
std::unique_ptr<Step> MakeTranspose(const Task& task);

}  // namespace infer::cpu
