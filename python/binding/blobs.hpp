#pragma once

#include <map>
#include <memory>

#include "infer/blob.hpp"
#include "python/binding/convert.hpp"

namespace infer::python {

/// The NumPy views of one engine's blobs. A C++ pointer pins its blob permanently, since nobody
/// knows when it is dropped. A view is seen to die, so the plan can have the blob back.
class Views {
 public:
  /// Writable. It keeps its memory alive, and nothing else.
  Array Take(Blob& blob);

  /// Unpins the blobs that have no view. One that was read after the last Forward is spared, as it
  /// will probably be read after this one too.
  void BeforeForward();

 private:
  struct Pin {
    const Blob* blob = nullptr;
    std::shared_ptr<char> views = std::make_shared<char>();  // Each view holds a copy.
    bool recent = false;
  };

  std::map<const internal::Storage*, Pin> pins_;  // Several blobs may be one memory.
  bool has_run_ = false;
};

/// A Blob as Python sees it. A layer or a traceback may keep one beyond its engine's life, which
/// ends when `views` expires.
struct BlobHandle {
  Blob* blob;
  std::weak_ptr<Views> views;
};

/// Throws if the engine is gone.
Blob& Living(const BlobHandle& handle);

}  // namespace infer::python
