#pragma once

#include <stdexcept>
#include <string>
#include <utility>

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

}  // namespace infer
