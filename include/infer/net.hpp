#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "infer/blob.hpp"
#include "infer/device.hpp"
#include "infer/export.hpp"
#include "infer/layer.hpp"
#include "infer/reports.hpp"

namespace infer {

class Net;

namespace internal {
class Engine;
Engine& EngineOf(const Net& net);
Net NetOf(std::unique_ptr<Engine> engine);
}  // namespace internal

struct NetOptions {
  /// Fixes the Net's device. `set_mode_gpu` and `set_device` then have no effect on it.
  std::optional<Device> device{};

  /// The number of CPU threads, including the calling thread. With 0, it is INFER_THREADS if that
  /// is set, and otherwise the number of cores, limited by OMP_NUM_THREADS.
  int threads = 0;

  /// Runs each layer's own Forward_cpu, without optimisation. It is slow, and meant for checking
  /// results. CPU only.
  bool reference = false;

  /// On the CPU, every value but kInt8 means fp32. On a GPU, kInt8 is an error.
  Precision precision = Precision::kFp32;

  /// The most scratch memory, in bytes, that a convolution may take on a GPU.
  std::size_t gpu_workspace_limit = std::size_t{1} << 30;

  /// Initial shapes of inputs, by name, which replace those in the prototxt. They are required if
  /// the prototxt has no shape, or only placeholders. Naming a data layer's top here also makes the
  /// layer an input if its type is unknown or it is not in the TEST phase.
  std::map<std::string, Shape> input_shapes{};

  /// For the prototxt's `include` and `exclude` rules. `level` replaces the level in the prototxt's
  /// `state`, and `stages` are added to its stages.
  std::optional<int> level{};
  std::vector<std::string> stages{};

  /// As in Caffe, initialises missing weights from the layer's fillers instead of throwing.
  bool use_fillers = false;

  /// On a GPU: benchmarks the algorithms for each step that is not yet in the tuning cache, and
  /// adds the fastest to the cache. The cache is read whether or not this is set.
  bool tune = false;

  /// Builds only the layers that are needed to compute these blobs, and makes the blobs the
  /// outputs. The other layers may have any type and any fields.
  std::vector<std::string> until{};

  /// The fork of Caffe that the model comes from, such as "hed", if that fork changed the meaning
  /// of a standard layer. "bvlc" selects the standard meanings. If this and the environment
  /// variable INFER_FORK are empty, the fork is inferred from the shapes and from the weights given
  /// to the constructor, and `Net::warnings` reports the choice.
  std::string fork{};

  /// For `Precision::kInt8`: the file that a Calibrator wrote for this model and these weights.
  std::filesystem::path calibration{};
};

/// A batch of 8-bit pictures, and how they become a network's input: `(pixel - mean) * scale`.
struct Pixels {
  /// Each picture is height x width x channels, with no row padding, as in a continuous cv::Mat.
  std::vector<std::span<const std::uint8_t>> pictures{};

  /// Reverses the order of the channels, for example from BGR to RGB.
  bool reverse_channels = false;

  /// Each is empty or has one value for each channel, in the network's channel order. The mean may
  /// instead be a whole picture of channels x height x width.
  std::span<const float> mean{};
  std::span<const float> scale{};
};

/// A Caffe network in the TEST phase.
///
///     infer::Net net("deploy.prototxt", "weights.caffemodel");
///     std::ranges::copy(pixels, net.input_blobs()[0]->mutable_cpu_data());
///     std::span<const float> scores = net.Forward()[0]->cpu_span();
///
/// For each set of input shapes, the Net compiles a *plan*: a list of steps in which layers are
/// fused and memory is reused. A caller can still rely on the following:
/// - Blobs and Layers keep their address for the life of the Net, even if the Net is moved.
/// - Forward never writes to an input, and detects when an input has been reshaped.
/// - Any blob can be read after a Forward. Later Forwards update the data behind that pointer.
/// - Weights can be edited at any time, even through a pointer that was taken long before.
///
/// Only one thread may use a Net at a time, so give each thread a Clone. A Net remains usable after
/// it has thrown an Error.
class INFER_API Net {
 public:
  /// Loads a prototxt, and optionally its weights. Forward throws if any weights are still missing.
  explicit Net(const std::filesystem::path& model, const NetOptions& options = {});
  Net(const std::filesystem::path& model, const std::filesystem::path& weights,
      const NetOptions& options = {});

  /// Loads from the contents of the two files. The buffers are not needed after the call.
  static Net FromMemory(std::string_view model, std::span<const std::byte> weights = {},
                        const NetOptions& options = {});

  Net(Net&& other) noexcept;
  Net& operator=(Net&& other) noexcept;
  ~Net();

  /// Loads a caffemodel or HDF5 weights, matching layers by name. A layer that is only in the file
  /// or only in the Net is skipped. If a shape does not match, throws and changes nothing.
  void CopyTrainedLayersFrom(const std::filesystem::path& weights);
  void CopyTrainedLayersFrom(std::span<const std::byte> weights);

  /// Like CopyTrainedLayersFrom, but takes the current weights of `source`. They are not copied,
  /// but shared in the same way as with a Clone.
  void ShareTrainedLayersWith(const Net& source);

  /// The names of the layers that still lack weights. Weights count as present if they were loaded
  /// or written, or come from a fixed filler: `bilinear`, or `constant` with `lr_mult: 0`.
  std::vector<std::string> layers_without_weights() const;

  /// Writes the weights as a caffemodel, atomically.
  void SaveWeights(const std::filesystem::path& file) const;

  /// Returns a Net with the same input shapes and options, which shares only the weights with this
  /// one. Several threads may clone a Net at once, provided that it is not used in any other way.
  ///
  /// The sharing is copy-on-write: a Net that asks for a writable pointer to a weight gets a
  /// private copy. Read-only pointers that were taken earlier keep pointing to the old values.
  Net Clone() const;

  /// Propagates the shapes of the inputs to every blob, without computing any values.
  void Reshape();

  /// Calls Reshape, and does the one-time work of the first Forward at these shapes: it compiles
  /// the plan, packs the weights and allocates working memory. This plan is never evicted from the
  /// cache by plans for other shapes.
  void Prepare();

  /// Converts the pictures into `input_blobs()[input]`, whose shape must be pictures x channels x
  /// height x width. On a GPU they are uploaded as bytes and converted there, and `report` counts
  /// that upload as part of the next Forward. The pictures are not needed after the call.
  void SetInputPixels(const Pixels& pixels, std::size_t input = 0);

  /// Runs the network and returns `output_blobs()`. On a GPU, the work starts after whatever is
  /// queued on CUDA's default stream, and has finished when the call returns.
  const std::vector<Blob*>& Forward();

  /// Like Forward, but calls `cancelled` on this thread between steps. If that returns true, this
  /// returns false at once; the blobs then hold no valid result, but the Net remains usable.
  /// `cancelled` must be quick, such as a check of a clock or a flag, and must not use the Net. On
  /// a GPU, many steps are queued together, and it is called only between such groups.
  bool ForwardUnlessCancelled(const std::function<bool()>& cancelled);

  /// Runs `layers()[start]` to `layers()[end]`, inclusive, on the current values of their bottoms.
  /// It stores every intermediate blob, so it is slower than Forward.
  void ForwardFromTo(int start, int end);

  /// Like ForwardFromTo, and cancellable in the same way as the overload above.
  bool ForwardUnlessCancelled(const std::function<bool()>& cancelled, int start, int end);

  /// Runs a Forward and times each step of `SummarizePlan()`. The timing makes it a little slower.
  StepTimes ForwardTimed();

  /// Describes the steps that a Forward would run at the current shapes. It needs no weights. On a
  /// GPU, the steps' methods are known only after a Forward or Prepare at these shapes.
  PlanSummary SummarizePlan();

  /// The loss that Caffe's Forward returns: the sum of the tops of the layers that ran last time,
  /// each multiplied by its `loss_weight`. That defaults to 1 for the first top of a built-in loss
  /// layer.
  float loss() const;

  /// In the prototxt's order. The tops of a data layer are inputs too.
  const std::vector<Blob*>& input_blobs() const;
  const std::vector<std::string>& input_names() const;

  /// The `transform_param` of the data layer that became this input, or else an empty block. The
  /// Net itself does not apply it, but Classifier does.
  Params input_transform(std::size_t input = 0) const;

  /// The blobs that no layer reads, or those of `NetOptions::until` if it is set. As in Caffe, they
  /// are sorted by name.
  const std::vector<Blob*>& output_blobs() const;
  const std::vector<std::string>& output_names() const;

  /// All blobs in order of creation, including the tops of automatically inserted Split layers.
  const std::vector<std::string>& blob_names() const;
  bool has_blob(std::string_view name) const;

  /// Throws if there is no such blob, so the result is never null. Reading a blob's shape costs
  /// nothing. Once the data of an intermediate blob has been read, every later Forward stores it,
  /// which may prevent a fusion. An input's name always refers to the input itself: layers that run
  /// in place on it work on a copy.
  Blob* blob_by_name(std::string_view name) const;

  /// All layers in execution order, including the Split layers that are inserted as in Caffe.
  const std::vector<Layer*>& layers() const;
  bool has_layer(std::string_view name) const;

  /// Returns the first layer with this name. Throws if there is none, so the result is never null.
  Layer* layer_by_name(std::string_view name) const;

  /// The blobs that `layers()[layer]` writes. Unlike `blob_by_name`, this also reaches the result
  /// of a layer that runs in place on an input.
  Tops tops(std::size_t layer) const;

  /// The block of the prototxt that defines `layers()[layer]`, upgraded from V0 or V1 syntax if
  /// necessary. It is empty for an inserted Split layer.
  Params layer_params(std::size_t layer) const;

  /// The prototxt's `name` field.
  const std::string& name() const;

  /// The fork of Caffe whose layer meanings are in use, whether it was given or inferred. See
  /// `NetOptions::fork`.
  const std::string& fork() const;

  /// Messages to show to the user. Each names something in the prototxt that is ambiguous or is
  /// ignored, such as quantisation, and says how this Net treats it.
  const std::vector<std::string>& warnings() const;

  /// The device on which a Forward would run if this thread called it.
  Device device() const;

  /// Reports where the last Forward ran, and what was copied to and from the GPU.
  RunReport report() const;

  /// How many CPU threads a Forward uses.
  int threads() const;

  /// See `NetOptions::threads`. Results do not depend on the number of threads.
  void set_threads(int threads);

 private:
  friend internal::Engine& internal::EngineOf(const Net& net);
  friend Net internal::NetOf(std::unique_ptr<internal::Engine> engine);

  explicit Net(std::unique_ptr<internal::Engine> engine);

  std::unique_ptr<internal::Engine> engine_;
};

}  // namespace infer
