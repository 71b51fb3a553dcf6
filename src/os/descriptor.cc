#include "src/os/descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "src/os/file.hpp"

namespace infer::os {

Descriptor::Descriptor(const std::filesystem::path& path)
    : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

void Descriptor::ReadAt(std::size_t offset, std::size_t bytes, void* to) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = pread(number_, static_cast<char*>(to) + done, bytes - done,
                              static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) FailWithErrno("read");
    if (got == 0) throw Error("the file became shorter while it was being read");
    done += got;
  }
}

bool Descriptor::TryLock() const {
  return flock(number_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace infer::os
