#pragma once

#include "caffe/blob.hpp"

namespace caffe {

/// Declared only because many programs include this header without using it.
template <class Dtype>
class DataTransformer {
  static_assert(sizeof(Dtype) == 0,
                "infer leaves this out: DataTransformer; use a MemoryData layer's AddMatVector, or "
                "infer::Preprocessor");
};

}  // namespace caffe
