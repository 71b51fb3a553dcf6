#pragma once

#include <stdexcept>

#include "infer/export.hpp"

namespace infer {

/// What the library throws. `what()` names the file, the location in it and the cause, and is fit
/// to show to a user. Only std::bad_alloc may come instead. The library never prints, exits or
/// aborts.
class INFER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace infer
