#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "src/format/model.hpp"
#include "src/net/graph/blobs.hpp"
#include "src/net/graph/node.hpp"

namespace infer::internal {

/// Some blobs, in the two forms that Net hands out.
struct BlobList {
  std::vector<Blob*> blobs;
  std::vector<std::string> names;

  void Add(NamedBlob& named) {
    blobs.push_back(&named.blob);
    names.push_back(named.name);
  }
};

/// The layers of a model, set up and connected by their blobs.
///
/// A name is one blob, as in Caffe, with one exception: inputs are never overwritten, so a layer
/// that runs in place on one starts a second blob of that name, which later layers use.
struct Wiring {
  /// `model` has its Splits, and outlives this.
  Wiring(const format::Model& model, const std::vector<LayerFactory>& factories,
         const std::map<std::string, Shape>& input_shapes, CaffeFork fork);
  Wiring(const Wiring&) = delete;
  Wiring& operator=(const Wiring&) = delete;

  std::deque<NamedBlob> blobs;
  std::deque<BlobMemory> memories;
  std::deque<Blob> spares;
  std::deque<Node> nodes;
  std::vector<Layer*> layers;
  BlobList inputs;
  BlobList outputs;
  std::vector<std::string> names;
  std::map<std::string, NamedBlob*, std::less<>> first_by_name;
};

}  // namespace infer::internal
