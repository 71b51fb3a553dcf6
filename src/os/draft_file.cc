#include "src/os/draft_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "infer/error.hpp"

namespace infer::os {
namespace {

namespace fs = std::filesystem;

constexpr char kDescriptors[] = "/proc/self/fd";

bool IsDescriptor(const fs::path& file) {
  std::error_code no;
  return fs::equivalent(file.parent_path(), kDescriptors, no) && fs::is_symlink(file, no);
}

/// Stops at a descriptor. The end need not exist.
fs::path FollowLinks(fs::path file) {
  constexpr int kMostLinks = 40;  // As in the kernel.
  std::error_code error;
  for (int i = 0; i < kMostLinks && fs::is_symlink(file, error) && !IsDescriptor(file); ++i)
    file = file.parent_path() / fs::read_symlink(file, error);
  return file;
}

fs::path NewNameBeside(const fs::path& file) {
  return file.parent_path() / (".infer-" + std::to_string(std::random_device()()) + ".part");
}

/// As `write`, but a closed pipe or a limit on the file's size only fails, where its signal would
/// end the program.
ssize_t WriteWithoutSignal(int descriptor, std::string_view bytes) {
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  const ssize_t written = write(descriptor, std::to_address(bytes.begin()), bytes.size());
  const int cause = errno;
  const timespec at_once{};
  if (std::cmp_not_equal(written, bytes.size())) sigtimedwait(&signals, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = cause;
  return written;
}

}  // namespace

DraftFile::DraftFile(fs::path file) : file_(std::move(file)) {
  const fs::path target = FollowLinks(file_);
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  Check(exists || (errno == ENOENT && !file_.empty()));
  if (IsDescriptor(target)) {
    descriptor_ = fcntl(std::stoi(target.filename()), F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    Check(!exists || faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) == 0);
    target_ = target;
    OpenDraft();
    // Some file systems have no permissions, and say so.
    if (exists && descriptor_ >= 0) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
  }
  Check(descriptor_ >= 0);
}

void DraftFile::OpenDraft() {
  // A file without a name leaves nothing behind, however the process ends.
  const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  if (access(kDescriptors, X_OK) == 0)
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ >= 0) return;
  draft_ = NewNameBeside(target_);
  descriptor_ = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
}

DraftFile::~DraftFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void DraftFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = WriteWithoutSignal(descriptor_, bytes);
    Check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void DraftFile::Rewind() { Check(lseek(descriptor_, 0, SEEK_SET) == 0); }

void DraftFile::Sync() { Check(target_.empty() || fdatasync(descriptor_) == 0 || errno == EINVAL); }

void DraftFile::Publish() {
  if (target_.empty()) return;
  Sync();
  if (draft_.empty()) {
    fs::path name = NewNameBeside(target_);
    const fs::path unnamed = fs::path(kDescriptors) / std::to_string(descriptor_);
    Check(linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
    draft_ = std::move(name);
  }
  Check(std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

void DraftFile::Check(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error(file_.string() + ": cannot write: " + cause);
}

}  // namespace infer::os
