#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "infer/blob.hpp"
#include "infer/export.hpp"
#include "infer/params.hpp"

struct CUstream_st;

namespace infer {

class Layer;
class Ops;
class Tensor;

namespace internal {
struct LayerState;
LayerState& StateOf(const Layer& layer);
}  // namespace internal

/// The same type as cudaStream_t.
using GpuStream = CUstream_st*;

/// As in Caffe, a layer's inputs are its *bottoms*, and its outputs are its *tops*.
using Bottoms = std::span<const Blob* const>;
using Tops = std::span<Blob* const>;

using BottomTensors = std::span<const Tensor>;
using TopTensors = std::span<Tensor>;

/// How many bottoms and tops a layer takes. Net checks this before it calls the layer.
struct Arity {
  static constexpr int kAny = std::numeric_limits<int>::max();

  int min_bottoms = 1;
  int max_bottoms = min_bottoms;
  int min_tops = 1;
  int max_tops = min_tops;
};

/// How a Net runs a layer. A Net compiles its layers into a *plan*, an optimised graph of fused
/// operations. To *lower* a layer is to describe it as such operations. With
/// `NetOptions::reference` there is no plan, and every layer runs its own Forward_cpu.
enum class Form {
  kPlain,         ///< Its Forward_cpu or Forward_gpu runs between two parts of the plan.
  kLowered,       ///< The operations that its Lower describes run as part of the plan.
  kLoweredOnCpu,  ///< Like kLowered on the CPU, and like kPlain on a GPU.
  kAlias,         ///< Nothing runs. Each top shares the first bottom's memory, with its own shape.
};

/// What the Net does with a layer's tops.
enum class Role {
  kResult,  ///< They are ordinary results.
  kInput,   ///< They are inputs: the caller fills them, and the layer never runs.
  kData,    ///< They are inputs too: first the pictures, which need a size, then their labels.
  kLoss,    ///< The first top is added to `Net::loss`, unless its `loss_weight` is 0.
};

struct LayerTraits {
  Form form = Form::kPlain;
  Role role = Role::kResult;

  /// The number of multiply-adds with a weight matrix in one Forward, at the current shapes. It is
  /// used only in reports.
  double multiply_adds = 0;
};

/// One layer of a network. To add a layer type, derive from this class, give it a constructor that
/// takes the prototxt's `layer { ... }` block as `const Params&`, and call RegisterLayer.
///
/// A top is never the same Blob as a bottom, even if the prototxt runs the layer in place. Each
/// Net, including each clone, has its own Layer objects, so they may keep state. To report a
/// problem, throw an Error with the cause; the Net adds the file, the line and the layer's name.
class INFER_API Layer {
 public:
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer();

  /// One bottom and one top, unless overridden.
  virtual Arity arity() const { return {}; }

  /// Called once, before the first Reshape. Call AddWeight from here.
  virtual void SetUp(Bottoms /*bottom*/) {}

  /// Checks the shapes of the bottoms and sets those of the tops. It is called whenever a shape has
  /// changed, before the bottoms have their values.
  virtual void Reshape(Bottoms bottom, Tops top) = 0;

  /// Computes the tops. May reshape them, if their size depends on the data.
  virtual void Forward_cpu(Bottoms bottom, Tops top) = 0;

  /// Computes the tops when the Net runs on a GPU, which is the current CUDA device during the
  /// call. Queue all work on `stream`, and do not synchronise it. The default copies the blobs to
  /// CPU memory and calls Forward_cpu, and `Net::report` then lists the layer as running on the
  /// CPU.
  virtual void Forward_gpu(Bottoms bottom, Tops top, GpuStream stream);

  /// The form and the role are read once, after the first Reshape.
  virtual LayerTraits traits() const { return {}; }

  /// For kLowered and kLoweredOnCpu: sets each element of `top` to the result of operations on
  /// `bottom`; see <infer/ops.hpp>. On entry, each top has the shape that Reshape gave it.
  ///
  /// It is called once for each set of shapes, and again when a weight has changed, so the result
  /// must depend on nothing else that changes. It is never called with an empty blob.
  virtual void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const;

  // The name and the type in the prototxt. They are not yet available in the constructor.
  const std::string& name() const;
  const std::string& type() const;

  // The blobs' names, spelled as in `Net::blob_names`. Also not available in the constructor.
  const std::vector<std::string>& bottom_names() const;
  const std::vector<std::string>& top_names() const;

  /// Whether this is a Split layer that was inserted automatically, as Caffe does, and so is not in
  /// the prototxt.
  bool is_inserted() const;

  /// The weights, in Caffe's order and layout. The next Forward uses whatever is written to them.
  /// They cannot be reshaped.
  const std::vector<Blob*>& blobs() const;

 protected:
  Layer();

  /// Declares the layer's next weight blob, in the order of the caffemodel. Until weights are
  /// loaded, the blob holds the values of `filler` (a block such as `weight_filler`) if its type is
  /// `constant` or `bilinear`, and otherwise `fallback`.
  void AddWeight(const Shape& shape, const Params& filler = {}, float fallback = 0);

  const Blob& weight(std::size_t index) const { return *blobs().at(index); }

 private:
  friend internal::LayerState& internal::StateOf(const Layer& layer);

  std::unique_ptr<internal::LayerState> state_;
};

}  // namespace infer
