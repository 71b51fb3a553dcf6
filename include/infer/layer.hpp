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

namespace internal {
struct LayerState;
}  // namespace internal

/// The same type as cudaStream_t.
using GpuStream = CUstream_st*;

using Bottoms = std::span<const Blob* const>;
using Tops = std::span<Blob* const>;

/// How many bottoms and tops a layer takes. Net checks this before it calls the layer.
struct Arity {
  static constexpr int kAny = std::numeric_limits<int>::max();

  int min_bottoms = 1;
  int max_bottoms = min_bottoms;
  int min_tops = 1;
  int max_tops = min_tops;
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

  // As in the prototxt. Set after the constructor has run.
  const std::string& name() const;
  const std::string& type() const;

  // As `Net::blob_names` has them. Likewise set after the constructor.
  const std::vector<std::string>& bottom_names() const;
  const std::vector<std::string>& top_names() const;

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
  friend class internal::Access;

  std::unique_ptr<internal::LayerState> state_;
};

}  // namespace infer
