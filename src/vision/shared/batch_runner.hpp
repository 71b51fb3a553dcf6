#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "infer/net.hpp"
#include "infer/predictions.hpp"
#include "src/vision/shared/recipe.hpp"

namespace infer::vision {

/// One picture's share of each blob that was read.
using Outputs = std::vector<Features>;

/// Runs fitted pictures through a Net in batches, and gives each picture its part of the results.
/// A copy serves a clone of the Net.
///
/// No picture may change another's values, as it does through a BatchNorm without global
/// statistics. Shapes cannot show that, so the first batch of differing pictures is tested against
/// one of them alone. If that fails, the batch size falls to 1.
class BatchRunner {
 public:
  enum class Layout {
    kRows,        ///< The first axis of each blob counts the pictures.
    kDetections,  ///< Rows of 7 values, the first of which is the picture's number.
  };

  /// `requested` is the most pictures in a Forward, or 0 to choose. `fixed_batch` is the only batch
  /// size at which the network works, or 0.
  BatchRunner(Recipe recipe, int requested, int fixed_batch, Layout layout = Layout::kRows);

  /// The Outputs of each picture, in the order of `blobs`.
  std::vector<Outputs> Run(Net& net, std::span<const Raster> fitted,
                           const std::vector<std::string>& blobs);

  const Recipe& recipe() const { return recipe_; }
  int batch_size() const { return batch_size_; }

 private:
  using Names = std::vector<std::string>;

  /// One Forward. Spare rows of a fixed batch repeat the last picture. Returns nothing if a blob
  /// has no row for each picture, but could be had from one picture at a time.
  std::vector<Outputs> Forward(Net& net, std::span<const Raster> fitted, const Names& blobs) const;

  /// Whether `found`, which the last of `fitted` gave in that batch, is what it gives alone.
  bool IsOwnResult(Net& net, const Outputs& found, std::span<const Raster> fitted,
                   const Names& blobs) const;

  std::vector<Outputs> RunBatch(Net& net, std::span<const Raster> fitted, const Names& blobs);

  Recipe recipe_;
  int fixed_batch_;
  int batch_size_;
  Layout layout_;

  /// The blobs whose rows have proved independent of each other.
  std::set<Names> independent_;
};

}  // namespace infer::vision
