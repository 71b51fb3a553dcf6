#include "tools/pictures/interruption.hpp"

#include <csignal>
#include <filesystem>
#include <tuple>

#include "tests/vision/support.hpp"

namespace infer::vision_test {
namespace {

/// Returns only if the signal is ignored.
void Interrupt(int number, void (*action)(int), const std::string& done, const std::string& draft) {
  std::signal(number, action);
  std::ignore = pictures::RemoveIfInterrupted(done);
  const pictures::RemoveIfInterrupted guard(draft);
  std::raise(number);
}

TEST(RemoveIfInterruptedDeathTest, RemovesOnlyTheUnfinishedFileAndStillEndsByTheSignal) {
  const Scratch scratch;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string done = scratch.Write("done", "");
    const std::string draft = scratch.Write("draft", "");
    EXPECT_EXIT((Interrupt(number, SIG_IGN, done, draft), _Exit(0)), testing::ExitedWithCode(0),
                "");
    EXPECT_TRUE(std::filesystem::exists(draft));
    EXPECT_EXIT(Interrupt(number, SIG_DFL, done, draft), testing::KilledBySignal(number), "");
    EXPECT_FALSE(std::filesystem::exists(draft));
    EXPECT_TRUE(std::filesystem::exists(done));
  }
}

}  // namespace
}  // namespace infer::vision_test
