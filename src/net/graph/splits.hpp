#pragma once

#include "src/format/model.hpp"

namespace infer::internal {

/// Checks that each bottom has been produced and that no blob is produced twice. Then, as Caffe
/// does and with Caffe's names, puts a Split layer after each top that is read more than once.
/// They cost nothing in the plan, and programs index layers and blobs with them counted.
format::Model InsertSplits(format::Model model);

/// Undoes that.
format::Model WithoutSplits(format::Model model);

}  // namespace infer::internal
