#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "infer/export.hpp"

namespace infer {

/// The exception that the library throws. `what()` names the file, the location in it and the
/// cause, and can be shown to a user as it is. The only other exception is std::bad_alloc. The
/// library never prints, exits or aborts.
class INFER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown if neither the prototxt nor `NetOptions::input_shapes` gives the size of an input.
class INFER_API UnsizedInputError : public Error {
 public:
  UnsizedInputError(const std::string& message, std::string input)
      : Error(message), input_(std::move(input)) {}

  const std::string& input() const { return input_; }

 private:
  std::string input_;
};

/// Thrown if some layers cannot be built because their types, fields or bottoms are not supported.
/// `what()` has one line for each cause.
class INFER_API UnsupportedLayersError : public Error {
 public:
  UnsupportedLayersError(const std::string& message, std::vector<std::string> until,
                         bool only_losses)
      : Error(message), until_(std::move(until)), only_losses_(only_losses) {}

  /// The value for `NetOptions::until` that runs as much of the network as possible. Empty if no
  /// part of it can run.
  const std::vector<std::string>& until() const { return until_; }

  /// Whether all the unsupported layers are losses or metrics, which inference does not need.
  bool only_losses() const { return only_losses_; }

 private:
  std::vector<std::string> until_;
  bool only_losses_;
};

}  // namespace infer
