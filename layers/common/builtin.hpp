#pragma once

// What every built-in layer's file includes.

#include <fmt/format.h>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "infer/error.hpp"
#include "infer/layer.hpp"
#include "infer/ops.hpp"
#include "src/core/layer_state.hpp"
#include "src/core/shape.hpp"
#include "src/net/graph/builtin_types.hpp"
#include "src/plan/builder.hpp"

namespace infer::layers {

using internal::CaffeFork;
using internal::Dimensions;

/// A Layer like any other, as far as a Net can tell. It refuses a bottom that has no shape yet, and
/// can queue the engine's own kernels on a GPU. Its constructor takes every field, or reserves
/// it for SetUp, so that unknown fields can be found without shapes.
class Builtin : public Layer {
 public:
  void Forward_gpu(Bottoms bottom, Tops top, GpuStream stream) override {
    if (!Enqueue(bottom, top, *internal::StateOf(*this).queue))
      Layer::Forward_gpu(bottom, top, stream);
  }

 protected:
  Builtin() { internal::StateOf(*this).needs_sized_bottoms = true; }

  /// For a layer that does not lower: does what Forward_cpu does on a GPU, and says whether it can.
  virtual bool Enqueue(Bottoms /*bottom*/, Tops /*top*/, gpu::LayerQueue& /*queue*/) {
    return false;
  }

  static Form LoweredIf(bool lowers) { return lowers ? Form::kLowered : Form::kPlain; }

  /// The fork whose meaning the Net gives to a spelling that has two. Known from SetUp on.
  CaffeFork fork() const { return internal::StateOf(*this).fork; }

  /// Tells the Net that `fork()` changes this layer's result.
  void NoteFollowsFork() { internal::StateOf(*this).follows_fork = true; }

  /// Null if it has no such weight.
  const Blob* optional_weight(std::size_t index) const {
    return index < blobs().size() ? &weight(index) : nullptr;
  }
};

/// The built-in layers' counterpart of LoweredLayer.
class Lowered : public Builtin {
 public:
  LayerTraits traits() const override { return {.form = Form::kLowered}; }
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override = 0;
};

/// For a constructor: makes the fillers that SetUp will take known, and leaves what they hold
/// unread.
inline void ReserveFillers(const Params& block, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) block.has(name);
}

/// Throws unless `blob` is N, C, H, W.
inline void RequireFourAxes(const Blob& blob) {
  if (blob.num_axes() != 4)
    throw Error("the input must have 4 axes, but has shape " + Dimensions(blob.shape()));
}

}  // namespace infer::layers
