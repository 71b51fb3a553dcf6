#pragma once

#include <memory>

#include "infer/ops.hpp"

namespace infer::python {

/// Ops as Python sees them. A layer may keep one beyond its call of `lower`, when it expires.
struct OpsHandle {
  std::weak_ptr<Ops*> ops;
};

}  // namespace infer::python
