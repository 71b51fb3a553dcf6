#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "infer/layer.hpp"
#include "infer/registry.hpp"
#include "src/core/caffe_fork.hpp"
#include "src/format/model.hpp"
#include "src/net/graph/blobs.hpp"
#include "src/plan/backend.hpp"

namespace infer::internal {

/// Makes the layer from `params`, which are those of `spec`, and checks how many blobs it is given.
std::unique_ptr<Layer> MakeLayer(const format::LayerSpec& spec, const LayerFactory& factory,
                                 const Params& params);

/// A layer with its blobs. All errors that pass through here get the layer's location.
class Node {
 public:
  /// Makes the layer, sets it up and reshapes it. A bottom whose memory is also a top's reaches the
  /// layer as a copy in one of `spares`, which all nodes of a Net share.
  Node(int index, const format::LayerSpec& spec, const LayerFactory& factory, CaffeFork fork,
       std::vector<NamedBlob*> bottoms, std::vector<NamedBlob*> tops, std::deque<Blob>& spares);

  /// To be called again once the blobs share their memory.
  void ChooseStandIns(std::deque<Blob>& spares);

  /// Lets the layer reshape, if any of its blobs has changed shape since it last did.
  void Reshape();

  /// Runs the layer's own forward, and returns the device that it used.
  Device Forward(plan::Backend& backend);

  /// The node cannot be used afterwards.
  void DestroyLayer() { layer_.reset(); }

  int index() const { return index_; }
  const format::LayerSpec& spec() const { return spec_; }
  Layer& layer() const { return *layer_; }

  Role role() const { return role_; }
  bool is_input() const { return role_ == Role::kInput || role_ == Role::kData; }

  /// Whether it can be part of a plan for that device.
  bool lowers(Device device) const;

  /// Whether its tops may be its bottom's memory.
  bool may_alias() const { return form_ == Form::kAlias; }

  /// Whether they are, which leaves it nothing to compute.
  bool is_alias() const { return may_alias() && tops_[0]->memory == bottoms_[0]->memory; }

  const std::vector<NamedBlob*>& bottoms() const { return bottoms_; }
  const std::vector<NamedBlob*>& tops() const { return tops_; }
  Tops top_blobs() const { return top_blobs_; }

 private:
  struct StandIn {
    const Blob* original;
    const Blob* top;
    Blob* copy;
  };

  void ReadTraits();
  void PlaceTops();
  void CheckTops() const;
  void ShapeStandIns();
  bool ShapesUnchanged() const;
  void RememberShapes();

  int index_;
  const format::LayerSpec& spec_;
  std::unique_ptr<Layer> layer_;
  Form form_ = Form::kPlain;
  Role role_ = Role::kResult;
  std::vector<NamedBlob*> bottoms_;
  std::vector<NamedBlob*> tops_;
  std::vector<StandIn> stand_ins_;
  std::vector<const Blob*> bottom_blobs_;
  std::vector<Blob*> top_blobs_;
  std::vector<Shape> shapes_;  // Of the bottoms, then the tops.
  bool reshaped_ = false;      // Whether the layer's state fits `shapes_`.
};

}  // namespace infer::internal
