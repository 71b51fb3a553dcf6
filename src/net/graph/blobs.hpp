#pragma once

#include <string>
#include <utility>

#include "infer/blob.hpp"
#include "src/core/pixel_grid.hpp"
#include "src/core/storage.hpp"

namespace infer::internal {

struct BlobMemory;

/// A blob of a Net, as the prototxt names it. Its shape is always current.
struct NamedBlob {
  NamedBlob(std::string blob_name, int layer) : name(std::move(blob_name)), maker(layer) {}

  /// No axes make one value, except in a blob that has never been given a shape.
  bool is_unsized() const { return blob.num_axes() == 0 && blob.count() == 0; }

  Blob blob;
  std::string name;
  int maker;  // The first layer that has it as a top.
  BlobMemory* memory = nullptr;
  PixelGrid grid;  // At the first shapes.
};

/// The values of one or more NamedBlobs. As in Caffe, the top of a Split, a Flatten or a Reshape is
/// its bottom's memory under another shape.
struct BlobMemory {
  NamedBlob* owner;  // The first of those blobs.
  int index;         // Among the Net's, for tables that have an entry for each.
  bool is_input = false;
  bool is_output = false;

  const Blob& blob() const { return owner->blob; }
  Storage& storage() const { return StorageOf(owner->blob); }
};

}  // namespace infer::internal
