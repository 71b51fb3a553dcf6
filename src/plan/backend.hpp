#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "infer/net.hpp"
#include "src/core/storage.hpp"
#include "src/plan/graph.hpp"

namespace infer::plan {

/// In bytes.
struct Footprint {
  std::size_t arena = 0;
  std::size_t scratch = 0;
  std::size_t saved = 0;
};

/// Ends a run that was cancelled. It is no std::exception, so nothing on its way takes it for one.
struct Cancelled {};

/// A caller's way to stop a Forward between two steps.
struct Cancellation {
  const std::function<bool()>* cancelled = nullptr;

  void ThrowIfRequested() const {
    if (cancelled != nullptr && (*cancelled)()) throw Cancelled();
  }
};

/// A value in a run's saved memory. It has no gaps.
struct SavedValue {
  Value value{};
  std::size_t offset = 0;
};

/// The caller's part in one run.
struct Bindings {
  /// The blob of an Input, or else the address of a Restore.
  struct Source {
    internal::Storage* blob = nullptr;
    const void* saved = nullptr;
  };

  std::span<const Source> inputs;
  std::span<internal::Storage* const> outputs;
  void* saved = nullptr;
  Cancellation cancellation{};  // A GPU queues a whole program at once, and does not ask.
};

/// Pixels, checked against the blob that they are for.
struct PixelBatch {
  std::span<const std::span<const std::uint8_t>> pictures;
  int area;
  int channels;
  bool reverse_channels;
  std::vector<float> mean;   // For each channel, or for each pixel of each channel.
  std::vector<float> scale;  // For each channel.

  bool has_mean_for_each_pixel() const { return mean.size() > scale.size(); }
};

/// A graph that is ready to run on its back end, which has to outlive it.
class Program {
 public:
  virtual ~Program() = default;

  virtual std::vector<PlanSummary::Step> Summary() const = 0;
  virtual Footprint footprint() const = 0;

  /// Where a run leaves the result of an Input or a Save.
  virtual SavedValue saved(ValueId value) const = 0;

  /// Packs weights and grows the back end's memory, if that is still to do. Apart from compiling,
  /// so that a plan can be described without it.
  virtual void Prepare() = 0;

  /// Needs Prepare. If there are `seconds`, appends the time of each step to them.
  virtual void Run(const Bindings& bindings, std::vector<double>* seconds) = 0;
};

/// All that a Net knows of a device. It runs that Net's programs one after another, in one arena.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;

  /// The CPU threads that it uses. A program runs only while this is what it was compiled for.
  virtual int threads() const = 0;

  virtual std::unique_ptr<Program> Compile(Graph graph) = 0;

  /// Whether a Convolution that could run in 8 bits would be faster so.
  virtual bool GainsFromInt8(const Convolution& /*convolution*/, const Extent& /*in*/,
                             const Extent& /*out*/) const {
    return false;
  }

  /// Memory that programs can use as `saved`.
  virtual std::shared_ptr<void> Allocate(std::size_t bytes) = 0;

  /// Gives back the arena and the scratch memory, until a program is prepared again.
  virtual void Trim() = 0;

  /// Overwrites `planes`, on this device, with a batch that is not empty.
  virtual void WritePixels(const PixelBatch& batch, internal::Storage& planes) = 0;

  /// Calls `forward`, which runs the stages of one Forward, and waits for all that they queued.
  virtual void RunForward(const std::function<void()>& forward, bool timed) = 0;

  /// Runs a layer's own forward for this device, and returns the device that it then used.
  virtual Device RunLayer(Layer& layer, Bottoms bottom, Tops top) = 0;

  /// Copies the values, without taking them off this device. The two have one shape.
  virtual void Copy(const Blob& from, Blob& to) = 0;

  // These two add what the back end knows of the last Forward.
  virtual void Report(RunReport& /*report*/) const {}
  virtual void Report(StepTimes& /*times*/) const {}
};

/// Memory of a back end that is allocated anew, without its contents, when more is needed.
class Buffer {
 public:
  void Reserve(Backend& backend, std::size_t bytes) {
    if (bytes <= bytes_) return;
    *this = {};  // First, so that old and new need not fit side by side.
    data_ = backend.Allocate(bytes);
    bytes_ = bytes;
  }

  void* data() const { return data_.get(); }
  std::size_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> data_;
  std::size_t bytes_ = 0;
};

}  // namespace infer::plan
