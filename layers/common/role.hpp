#pragma once

namespace infer::layers {

/// What a layer's tops are to the Net.
enum class Role {
  kResult,
  kInput,
  kData,  ///< Inputs too: pictures, which need a size, and then their labels.
  kLoss,  ///< The first counts towards `Net::loss`, unless its weight is 0.
};

}  // namespace infer::layers
