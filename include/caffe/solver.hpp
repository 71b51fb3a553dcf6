#pragma once

#include "caffe/net.hpp"

namespace caffe {

class INFER_LEFT_OUT("solvers, as it does not train") SolverParameter;

/// A program may mention a solver, for example in a pointer's type, but cannot construct one.
template <class Dtype>
class Solver {
  static_assert(sizeof(Dtype) == 0, "infer leaves this out: solvers, as it does not train");
};

}  // namespace caffe
