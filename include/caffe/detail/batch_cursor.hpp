#pragma once

#include <string>
#include <utility>

#include "infer/error.hpp"

namespace infer {
namespace adapter {

/// Cycles through the items of a MemoryData layer, one batch at a time. The Python module
/// infer.caffe uses it too.
class BatchCursor {
 public:
  explicit BatchCursor(std::string layer) : layer_(std::move(layer)) {}

  /// Restarts at the first of `count` items.
  void Reset(int count, int batch) {
    Require(batch > 0 && count > 0 && count % batch == 0,
            std::to_string(count) + " items are not whole batches of " + std::to_string(batch));
    count_ = count;
    next_ = 0;
  }

  /// Returns the index of the next batch's first item, and moves past that batch. Call Reset first.
  int Take(int batch) {
    const int first = next_;
    Require(batch <= count_ - first, std::to_string(count_ - first) +
                                         " items are left for a batch of " + std::to_string(batch));
    next_ = (first + batch) % count_;
    return first;
  }

  bool at_start() const { return next_ == 0; }

  /// Unless `condition` holds, throws an Error that names the layer.
  void Require(bool condition, const std::string& cause) const {
    if (!condition) throw Error("layer \"" + layer_ + "\" (MemoryData): " + cause);
  }

 private:
  std::string layer_;
  int count_ = 0;
  int next_ = 0;
};

}  // namespace adapter
}  // namespace infer
