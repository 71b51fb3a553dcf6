#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "infer/export.hpp"

namespace infer {

/// What the library throws. `what()` names the file, the location in it and the cause, and is fit
/// to show to a user. Only std::bad_alloc may come instead. The library never prints, exits or
/// aborts.
class INFER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An input has no size in the prototxt, nor in `NetOptions::input_shapes`.
class INFER_API UnsizedInputError : public Error {
 public:
  UnsizedInputError(const std::string& message, std::string input)
      : Error(message), input_(std::move(input)) {}

  const std::string& input() const { return input_; }

 private:
  std::string input_;
};

/// Some layers cannot be built, for their types, their fields or their bottoms. `what()` has a line
/// for each cause.
class INFER_API UnsupportedLayersError : public Error {
 public:
  UnsupportedLayersError(const std::string& message, std::vector<std::string> until,
                         bool only_losses)
      : Error(message), until_(std::move(until)), only_losses_(only_losses) {}

  /// The `NetOptions::until` that runs most of the network. Empty if no part of it can run.
  const std::vector<std::string>& until() const { return until_; }

  /// Whether those layers are all losses or evaluate results, and so compute no result themselves.
  bool only_losses() const { return only_losses_; }

 private:
  std::vector<std::string> until_;
  bool only_losses_;
};

}  // namespace infer
