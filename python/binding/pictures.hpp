#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "python/binding/convert.hpp"
#include "src/vision/shared/raster.hpp"

namespace infer::python {

/// Height x width x channels.
using Picture = nb::ndarray<const std::uint8_t, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

inline vision::Raster RasterOf(const Picture& picture) {
  const auto length = [&](int axis) { return static_cast<int>(picture.shape(axis)); };
  return {{length(0), length(1)}, length(2), picture.data()};
}

template <class T>
nb::ndarray<nb::numpy, T> NewArray(vision::Size size, int channels) {
  auto values = std::make_unique<std::vector<T>>(size.area() * channels);
  T* data = values->data();
  const nb::capsule owner(
      values.release(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  const auto length = [](int n) { return static_cast<std::size_t>(n); };
  return {data, {length(size.height), length(size.width), length(channels)}, owner};
}

}  // namespace infer::python
