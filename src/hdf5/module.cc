// libinfer_hdf5.so starts the program of reader.cc, which is installed beside it. It is a library
// so that the loader's search finds the two, also for a program that has libinfer linked in.

#include <dlfcn.h>

#include <filesystem>
#include <string>
#include <utility>

#include "infer/error.hpp"
#include "infer/version.hpp"
#include "src/format/hdf5.hpp"
#include "src/os/child.hpp"

namespace {

/// Found as the module loads, since its own path may be relative to the working directory.
const std::filesystem::path kReader = [] {
  Dl_info self{};
  dladdr(&kReader, &self);
  std::error_code ignored;
  return std::filesystem::absolute(self.dli_fname, ignored).replace_filename("infer_hdf5_reader");
}();

}  // namespace

bool InferConvertHdf5(const char* version, std::string_view bytes, std::size_t most_bytes,
                      std::string& caffemodel) {
  if (std::string_view(version) != infer::kVersion) return false;
  // A damaged file can crash HDF5's library, or keep it busy for ever.
  const std::size_t seconds = 10 + (bytes.size() >> 20);
  auto result =
      infer::os::AskChild({kReader, std::to_string(most_bytes), std::to_string(seconds)}, bytes);
  if (!result) throw infer::Error("the HDF5 file is damaged: HDF5's library crashed or hung on it");
  caffemodel = *std::move(result);
  return true;
}
