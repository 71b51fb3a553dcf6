#pragma once

// Between NumPy's arrays and those of <infer/dnn/detail/net_core.hpp>.

#include <algorithm>
#include <memory>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "python/binding/convert.hpp"
#include "src/core/shape.hpp"

namespace infer::python {

using DenseArray = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

/// Throws if no blob can have its shape.
inline dnn_detail::ArrayView ViewOfDense(const DenseArray& array) {
  Shape shape;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis)
    shape.push_back(internal::CheckedLength(static_cast<std::int64_t>(array.shape(axis))));
  internal::CheckedCount(shape);
  return {shape, array.data()};
}

inline Array CopyToNumpy(const dnn_detail::ArrayView& view) {
  const int count = internal::CheckedCount(view.shape);
  const std::shared_ptr<float[]> values(new float[count]);
  std::copy_n(view.values, count, values.get());
  return ToArray(view.shape, values);
}

inline nb::list CopyToNumpy(const std::vector<dnn_detail::ArrayView>& views) {
  nb::list arrays;
  for (const dnn_detail::ArrayView& view : views) arrays.append(CopyToNumpy(view));
  return arrays;
}

inline nb::list CopyToNumpy(const std::vector<dnn_detail::Array>& owned) {
  nb::list arrays;
  for (const auto& [shape, values] : owned)
    arrays.append(CopyToNumpy(dnn_detail::ArrayView{shape, values.data()}));
  return arrays;
}

}  // namespace infer::python
