#include "src/format/file.hpp"

#include <cstring>

#include "src/core/allocate.hpp"
#include "src/core/errors.hpp"
#include "src/os/file.hpp"

namespace infer::format {

FileContents::FileContents(const std::filesystem::path& file, std::size_t most_bytes,
                           std::string_view advice) {
  const auto grow = [this](std::size_t kept, std::size_t room) {
    auto larger = internal::AllocateZeroed(room);
    if (kept > 0) std::memcpy(larger.get(), data_.get(), kept);
    data_ = std::move(larger);
    return static_cast<char*>(data_.get());
  };
  internal::At(file.string(), [&] { size_ = os::ReadFileInto(file, most_bytes, advice, grow); });
}

FileContents ReadPrototxt(const std::filesystem::path& file) {
  return FileContents(file, limits::kPrototxtBytes,
                      " for a prototxt. Are the model and the weights swapped?");
}

}  // namespace infer::format
