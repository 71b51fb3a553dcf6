#pragma once

// The forks that gave a stock layer another meaning, so that a prototxt alone cannot say which
// holds.

#include <span>
#include <string_view>

#include "infer/params.hpp"
#include "src/core/caffe_fork.hpp"

namespace infer::internal {

/// What a layer's fields say about whether it comes from a fork.
enum class Evidence {
  kNone,      ///< It cannot.
  kPossible,  ///< It may, but most such layers do not. Worth a try if the shapes do not fit.
  kTypical,   ///< It looks like that fork's. Worth a warning if nothing decides.
};

struct ForkInfo {
  CaffeFork id;
  std::string_view name;
  std::string_view repository;
  std::string_view type{};     // Of the layer that it changes.
  std::string_view meaning{};  // Completes "the layer ...".
  Evidence (*evidence)(const Params& layer) = nullptr;
};

/// Without stock Caffe.
std::span<const ForkInfo> Forks();

/// By its name, its repository or that one's owner, in any case. An empty name is stock Caffe.
/// Throws an Error that lists the names.
const ForkInfo& ForkNamed(std::string_view name);

}  // namespace infer::internal
