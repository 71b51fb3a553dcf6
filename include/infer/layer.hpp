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

/// How a Net runs a layer. With `NetOptions::reference`, every layer runs its own forward.
enum class Form {
  kPlain,         ///< By its own forward, between two parts of the plan.
  kLowered,       ///< As the operations that its Lower describes, inside the plan.
  kLoweredOnCpu,  ///< As kLowered on the CPU, and as kPlain on a GPU.
  kAlias,         ///< Not at all: each top is the first bottom's memory, under another shape.
};

/// What a layer's tops are to the Net.
enum class Role {
  kResult,
  kInput,  ///< The caller fills them, and the layer never runs.
  kData,   ///< Inputs too: pictures, which need a size, and then their labels.
  kLoss,   ///< The first counts towards `Net::loss`, unless its weight is 0.
};

struct LayerTraits {
  Form form = Form::kPlain;
  Role role = Role::kResult;

  /// For reports: those of one Forward that involve a weight matrix, at the present shapes.
  double multiply_adds = 0;
};

/// One step of a network. To add a type, derive from this, take the `layer { ... }` block as
/// `const Params&` in the constructor, and call RegisterLayer.
///
/// A top is never the same Blob as a bottom, even where the prototxt runs the layer in place. Each
/// Net, clones included, has its own Layer objects, so they may keep state. To refuse something,
/// throw an Error with the cause: Net adds the file, the line and the layer's name.
class INFER_API Layer {
 public:
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer();

  /// One bottom and one top, unless overridden.
  virtual Arity arity() const { return {}; }

  /// Called once, before the first Reshape. The place to call AddWeight.
  virtual void SetUp(Bottoms /*bottom*/) {}

  /// Checks the bottoms' shapes and sets the tops'. Called whenever a shape has changed. The
  /// bottoms' values are not ready yet.
  virtual void Reshape(Bottoms bottom, Tops top) = 0;

  /// Computes the tops. May reshape them, if their size depends on the data.
  virtual void Forward_cpu(Bottoms bottom, Tops top) = 0;

  /// The same in a Net that runs on a GPU, which is the current CUDA device during the call. Queue
  /// all work on `stream`, and do not wait for it. Unless this is overridden, the layer's blobs are
  /// copied to the host for Forward_cpu, and `Net::report` names it as running there.
  virtual void Forward_gpu(Bottoms bottom, Tops top, GpuStream stream);

  /// The form and the role are read once, after the first Reshape.
  virtual LayerTraits traits() const { return {}; }

  /// For the lowered forms: gives each of `top`, which comes with the shape that Reshape set, as
  /// operations on `bottom`. See <infer/ops.hpp>. It is called once for each set of shapes, and
  /// again when a weight has changed, so it must depend on nothing else. No blob is empty.
  virtual void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const;

  // As in the prototxt. Set after the constructor has run.
  const std::string& name() const;
  const std::string& type() const;

  // As `Net::blob_names` has them. Likewise set after the constructor.
  const std::vector<std::string>& bottom_names() const;
  const std::vector<std::string>& top_names() const;

  /// Whether it is one of the Splits that Caffe inserts, and so not in the prototxt.
  bool is_inserted() const;

  /// The weights, in Caffe's order and layout. The next Forward uses whatever is written to them.
  /// Their shapes are fixed.
  const std::vector<Blob*>& blobs() const;

 protected:
  Layer();

  /// Declares the next weight blob of the caffemodel. Until it is loaded it holds what `filler`
  /// (a block such as `weight_filler`) gives if that is `constant` or `bilinear`, else `fallback`.
  void AddWeight(const Shape& shape, const Params& filler = {}, float fallback = 0);

  const Blob& weight(std::size_t index) const { return *blobs().at(index); }

 private:
  friend internal::LayerState& internal::StateOf(const Layer& layer);

  std::unique_ptr<internal::LayerState> state_;
};

}  // namespace infer
