#include "src/os/draft_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

namespace fs = std::filesystem;

class Draft : public ::testing::Test {
 protected:
  static void Write(const fs::path& file, std::string_view bytes) {
    os::DraftFile draft(file);
    draft.Write(bytes);
    draft.Publish();
  }

  std::ptrdiff_t files() const { return std::distance(fs::directory_iterator(dir_.path()), {}); }

  TempDir dir_;
  fs::path file_ = dir_.Write("file", "old");
};

TEST_F(Draft, ChangesNothingUntilItIsPublished) {
  os::DraftFile(file_).Write("new");
  EXPECT_EQ(dir_.Read("file"), "old");
  Write(file_, "new");
  EXPECT_EQ(dir_.Read("file"), "new");
  EXPECT_EQ(files(), 1);
}

TEST_F(Draft, KeepsPermissionsAndLinks) {
  fs::permissions(file_, fs::perms::owner_all);
  fs::create_symlink("file", dir_.path() / "link");
  fs::create_symlink("absent", dir_.path() / "broken");
  Write(dir_.path() / "link", "new");
  Write(dir_.path() / "broken", "mended");
  EXPECT_EQ(dir_.Read("file"), "new");
  EXPECT_EQ(dir_.Read("absent"), "mended");
  EXPECT_EQ(fs::status(file_).permissions(), fs::perms::owner_all);
}

TEST_F(Draft, AddsToWhatADescriptorAppendsTo) {
  const int log = open(file_.c_str(), O_WRONLY | O_APPEND);
  Write(fmt::format("/dev/fd/{}", log), " and new");
  close(log);
  EXPECT_EQ(dir_.Read("file"), "old and new");
}

TEST_F(Draft, AFullDiskIsAnErrorThatLeavesTheOldFile) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = ErrorOf([&] { Write(file_, std::string(1000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(error, file_.string() + ": cannot write: File too large");
  EXPECT_EQ(dir_.Read("file"), "old");
  EXPECT_EQ(files(), 1);
  EXPECT_EQ(ErrorOf([] { Write("/dev/full", "x"); }),
            "/dev/full: cannot write: No space left on device");
}

TEST_F(Draft, AClosedPipeIsAnErrorAndNoSignal) {
  const ClosedPipe pipe;
  EXPECT_THAT(ErrorOf([&] { Write(pipe.path(), "x"); }), HasSubstr("cannot write: Broken pipe"));
}

TEST_F(Draft, RefusesWhatCannotBeAFile) {
  fs::create_symlink("loop", dir_.path() / "loop");
  for (const fs::path& path :
       {dir_.path(), dir_.path() / "no/file", dir_.path() / "loop", fs::path()})
    EXPECT_THAT(ErrorOf([&] { Write(path, "x"); }), HasSubstr(path.string() + ": cannot write: "));
}

}  // namespace
}  // namespace infer::test
