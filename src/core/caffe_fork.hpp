#pragma once

namespace infer::internal {

/// The forks that changed a stock layer and kept its spelling. src/net/forks.cc describes them.
enum class CaffeFork { kNone, kHed, kDgd, kFaceBoxes, kTextBoxes, kDarknet2Caffe, kCaffeWindows };

}  // namespace infer::internal
