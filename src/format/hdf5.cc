#include "src/format/hdf5.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "infer/error.hpp"
#include "infer/version.hpp"
#include "src/core/budget.hpp"
#include "src/os/library.hpp"

namespace infer::format {

std::string CaffemodelFromHdf5(std::string_view bytes) {
  const std::string path = os::FindModule("libinfer_hdf5.so");
  const os::Library module(path);
  if (!module.failure().empty()) {
    throw Error(
        fmt::format("these are HDF5 weights, and the module that reads them cannot be loaded ({}). "
                    "It is built where HDF5's headers are installed.",
                    module.failure()));
  }
  auto* convert = module.Find<decltype(InferConvertHdf5)>("InferConvertHdf5");
  std::string caffemodel;
  // Converting holds up to four copies, and deflate packs no more than about 1,000 to 1.
  const std::size_t most_bytes = std::min(internal::MemoryLimit() / 4, 1100 * bytes.size());
  if (convert == nullptr || !convert(kVersion, bytes, most_bytes, caffemodel)) {
    throw Error(fmt::format("{} is not the HDF5 module of infer {}", path, kVersion));
  }
  return caffemodel;
}

}  // namespace infer::format
