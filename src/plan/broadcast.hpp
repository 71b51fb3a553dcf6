#pragma once

#include "src/plan/graph_builder.hpp"

namespace infer::plan {

/// Combines two tensors whose shapes broadcast as in NumPy, and throws if they do not. A sum or a
/// product with a smaller Literal becomes an Affine, which can fold into a convolution.
Tensor CombineAnyShapes(GraphBuilder& builder, Tensor a, Tensor b, Eltwise eltwise,
                        const Shape& shape);

}  // namespace infer::plan
