#pragma once

#include <algorithm>

#include "caffe/common.hpp"

namespace caffe {

/// Copies CPU memory only, even in GPU mode.
template <class Dtype>
void caffe_copy(int count, const Dtype* from, Dtype* to) {
  if (from != to) std::copy_n(from, count, to);
}

template <class Dtype>
void caffe_set(int count, Dtype value, Dtype* to) {
  std::fill_n(to, count, value);
}

}  // namespace caffe
