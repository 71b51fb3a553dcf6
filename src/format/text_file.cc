#include "src/format/text_file.hpp"

#include "src/core/errors.hpp"
#include "src/core/limits.hpp"
#include "src/format/wrong_file.hpp"
#include "src/os/file.hpp"

namespace infer::format {

std::string ReadTextFile(const std::filesystem::path& file) {
  return internal::At(file.string(), [&] {
    std::string bytes = os::ReadFile(file, limits::kListBytes);
    RejectFailedDownload(bytes);
    return bytes;
  });
}

}  // namespace infer::format
