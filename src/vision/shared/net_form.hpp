#pragma once

#include <string>

#include "infer/classifier.hpp"

namespace infer::vision {

/// How a network takes pictures and gives scores.
struct NetForm {
  /// The input's shape, whose first axis is the batch size.
  Shape input{};

  /// The blob with a row of `classes` scores for each picture. With `features_only` it has any
  /// shape, and `classes` is 0.
  std::string scores{};
  int classes = 0;

  /// The loss or Accuracy layer that `scores` was found by, if it was.
  std::string judge{};

  /// The only batch size at which the network works, or 0 if it takes any.
  int fixed_batch = 0;
};

/// Finds the form by reshaping the input, without a Forward. Throws if the network does not take
/// pictures, or is not the classifier that `options` expect.
NetForm FindForm(Net& net, const ClassifierOptions& options);

/// Whether the blob's first axis has that length.
bool HasRows(const Blob& blob, int rows);

}  // namespace infer::vision
