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

  /// CPU threads, the caller's included. 0 is INFER_THREADS, OMP_NUM_THREADS or one for each core.
  int threads = 0;

  /// Run the plain layers one by one instead of the optimised plan. Slow: for checking. CPU only.
  bool reference = false;

  /// The CPU computes in fp32 unless this is kInt8, which in turn is an error on a GPU.
  Precision precision = Precision::kFp32;

  /// The most scratch memory, in bytes, that a convolution may take on a GPU.
  std::size_t gpu_workspace_limit = std::size_t{1} << 30;

  /// The first shapes of some inputs, by name, in place of the prototxt's. Needed where that has
  /// none, or only placeholders. A data layer that is of an unknown type, or is not part of the
  /// TEST phase, becomes an input if its top is named here.
  std::map<std::string, Shape> input_shapes{};

  /// For the prototxt's `include` and `exclude` rules: in place of the level of its `state`, and
  /// in addition to the stages.
  std::optional<int> level{};
  std::vector<std::string> stages{};

  /// A layer that lacks weights runs on what its fillers give, as in Caffe, and is no error.
  bool use_fillers = false;

  /// On a GPU: time the methods for each step that the tuning cache does not cover yet, and add the
  /// winners to it. The cache is read with or without this.
  bool tune = false;

  /// Build only the layers that these blobs need, and make them the outputs. The other layers may
  /// have any type and any fields.
  std::vector<std::string> until{};

  /// The fork of Caffe that the model comes from, such as "hed", where that changed the meaning of
  /// a stock layer. "bvlc" is none of them. If this and the variable INFER_FORK are empty, the
  /// shapes and the weights given to the constructor decide, and `Net::warnings` says what was
  /// chosen.
  std::string fork{};

  /// For `Precision::kInt8`: the file that a Calibrator wrote for this model and these weights.
  std::filesystem::path calibration{};
};

/// A batch of 8-bit pictures, and how they become a network's input: `(pixel - mean) * scale`.
struct Pixels {
  /// Each is height x width x channels, without gaps, as in a continuous cv::Mat.
  std::vector<std::span<const std::uint8_t>> pictures{};

  /// Whether the network takes the channels in the opposite order, as RGB is to BGR.
  bool reverse_channels = false;

  /// In the network's order: no value, or one for each channel. The mean may also have one for each
  /// channel, row and column.
  std::span<const float> mean{};
  std::span<const float> scale{};
};

/// A Caffe network in the TEST phase.
///
///     infer::Net net("deploy.prototxt", "weights.caffemodel");
///     std::ranges::copy(pixels, net.input_blobs()[0]->mutable_cpu_data());
///     std::span<const float> scores = net.Forward()[0]->cpu_span();
///
/// Layers are fused and memory is reused, but a caller cannot tell:
/// - Blobs and Layers keep their address for the life of the Net, also when it is moved.
/// - Forward never writes to an input, and notices by itself that one was reshaped.
/// - Any blob can be read after a Forward. A pointer to its data shows every later Forward too.
/// - Weights can be edited at any time, also through a pointer taken long before.
///
/// One thread uses a Net at a time: give each thread a Clone. After an Error it is still usable.
class INFER_API Net {
 public:
  /// Reads a prototxt. Weights that are still missing at Forward are an error then.
  explicit Net(const std::filesystem::path& model, const NetOptions& options = {});
  Net(const std::filesystem::path& model, const std::filesystem::path& weights,
      const NetOptions& options = {});

  /// As above, from the files' contents, which are not needed afterwards.
  static Net FromMemory(std::string_view model, std::span<const std::byte> weights = {},
                        const NetOptions& options = {});

  Net(Net&& other) noexcept;
  Net& operator=(Net&& other) noexcept;
  ~Net();

  /// Loads a caffemodel or HDF5 weights, matching layers by name. Layers that only one side has are
  /// left alone. If a shape does not match, throws and changes nothing.
  void CopyTrainedLayersFrom(const std::filesystem::path& weights);
  void CopyTrainedLayersFrom(std::span<const std::byte> weights);

  /// As CopyTrainedLayersFrom, with the weights that `source` has now. They are shared as a
  /// Clone's are.
  void ShareTrainedLayersWith(const Net& source);

  /// The layers whose weights were neither loaded, nor written, nor given by a frozen filler.
  std::vector<std::string> layers_without_weights() const;

  /// Writes a caffemodel, which appears whole or not at all.
  void SaveWeights(const std::filesystem::path& file) const;

  /// A Net with the same input shapes and options that shares the weights, and nothing else, with
  /// this one. Asking for a writable pointer to a shared weight moves it to a copy, for that Net
  /// alone, which read-only pointers taken earlier do not follow. Several threads may clone one
  /// Net at once, while none uses it otherwise.
  Net Clone() const;

  /// Carries the inputs' shapes through to every blob, without computing anything.
  void Reshape();

  /// As Reshape, and does now what the first Forward at these shapes would have to: plans, packs
  /// weights and grows the arena. The plan is kept however many other shapes come.
  void Prepare();

  /// Fills `input_blobs()[input]`, whose shape must be pictures x channels x height x width. For a
  /// GPU the pictures are uploaded as bytes and converted there, which `report` counts towards the
  /// next Forward. They are not needed afterwards.
  void SetInputPixels(const Pixels& pixels, std::size_t input = 0);

  /// Runs the network and returns `output_blobs()`. On a GPU, it starts after the work on CUDA's
  /// default stream, and has finished when it returns.
  const std::vector<Blob*>& Forward();

  /// As Forward, but calls `cancelled` on this thread between steps, and returns false at once if
  /// that returns true. The blobs then hold no result, and the Net stays usable. `cancelled` has to
  /// be quick, such as a look at the clock or at a flag, and must not use the Net. A GPU is asked
  /// only between the parts of a network that it runs in one go.
  bool ForwardUnlessCancelled(const std::function<bool()>& cancelled);

  /// Runs `layers()[start]` to `layers()[end]`, both included, on what their bottoms hold now.
  /// It fills every blob on the way, which makes it slower than Forward.
  void ForwardFromTo(int start, int end);

  /// ForwardFromTo, with the cancellation of the above.
  bool ForwardUnlessCancelled(const std::function<bool()>& cancelled, int start, int end);

  /// A Forward that times each step of `SummarizePlan()`, which makes it a little slower.
  StepTimes ForwardTimed();

  /// What a Forward would do at the present shapes. It needs no weights. On a GPU, the methods are
  /// known only once that plan has run or been prepared.
  PlanSummary SummarizePlan();

  /// What Caffe's Forward returns: the sum of the tops of the layers that last ran, each times its
  /// `loss_weight`, which is 1 by default for the first top of a built-in loss layer.
  float loss() const;

  /// In the prototxt's order. The tops of a data layer are inputs too.
  const std::vector<Blob*>& input_blobs() const;
  const std::vector<std::string>& input_names() const;

  /// The `transform_param` of the data layer that has become that input, or an empty block. A Net
  /// takes its input as given; Classifier applies this.
  Params input_transform(std::size_t input = 0) const;

  /// The blobs that no layer reads, or else `NetOptions::until`, sorted by name as Caffe sorts
  /// them.
  const std::vector<Blob*>& output_blobs() const;
  const std::vector<std::string>& output_names() const;

  /// In the order of creation, with the tops of the Split layers that Caffe inserts.
  const std::vector<std::string>& blob_names() const;
  bool has_blob(std::string_view name) const;

  /// Never null: an unknown name throws. Reading the shape is free. Reading the data of an inner
  /// blob makes the plan keep it from then on, which may undo a fusion. An input's name always
  /// gives the input, though layers that run in place on it work on a copy.
  Blob* blob_by_name(std::string_view name) const;

  /// In the order in which they run, with the Split layers that Caffe inserts.
  const std::vector<Layer*>& layers() const;
  bool has_layer(std::string_view name) const;

  /// The first layer of that name. Never null: an unknown name throws.
  Layer* layer_by_name(std::string_view name) const;

  /// The blobs that `layers()[layer]` writes. Unlike `blob_by_name`, this also reaches the result
  /// of a layer that runs in place on an input.
  Tops tops(std::size_t layer) const;

  /// The block of the prototxt that `layers()[layer]` was made from, in the current dialect. It is
  /// empty for a Split that Caffe inserts.
  Params layer_params(std::size_t layer) const;

  /// The prototxt's `name` field.
  const std::string& name() const;

  /// The fork whose meanings it uses, given or chosen, as `NetOptions::fork` names it.
  const std::string& fork() const;

  /// For people: what in the prototxt can be read in two ways or is not acted on, such as
  /// quantisation, and what this Net does about it. Show them to the user.
  const std::vector<std::string>& warnings() const;

  /// Where a Forward called from this thread would run.
  Device device() const;

  RunReport report() const;

  /// How many CPU threads a Forward uses.
  int threads() const;

  /// As `NetOptions::threads`. The results do not depend on it.
  void set_threads(int threads);

 private:
  friend internal::Engine& internal::EngineOf(const Net& net);
  friend Net internal::NetOf(std::unique_ptr<internal::Engine> engine);

  explicit Net(std::unique_ptr<internal::Engine> engine);

  std::unique_ptr<internal::Engine> engine_;
};

}  // namespace infer
