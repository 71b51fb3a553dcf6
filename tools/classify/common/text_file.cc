#include "tools/classify/common/text_file.hpp"

#include "src/core/errors.hpp"
#include "src/core/limits.hpp"
#include "src/format/wrong_file.hpp"
#include "src/os/file.hpp"

namespace classify {

std::string ReadTextFile(const std::filesystem::path& file) {
  return infer::internal::At(file.string(), [&] {
    std::string bytes = infer::os::ReadFile(file, infer::limits::kListBytes);
    infer::format::RejectFailedDownload(bytes);
    return bytes;
  });
}

}  // namespace classify
