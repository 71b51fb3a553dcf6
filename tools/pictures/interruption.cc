#include "tools/pictures/interruption.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace pictures {
namespace {

/// A program writes one video at a time for each of its output flags.
std::array<std::atomic<const char*>, 8> files_to_remove;

extern "C" void RemoveFilesAndEnd(int number) {
  for (const char* file : files_to_remove) {
    if (file != nullptr) unlink(file);
  }
  raise(number);  // SA_RESETHAND has restored the default action.
}

}  // namespace

RemoveIfInterrupted::RemoveIfInterrupted(std::string file) : file_(std::move(file)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;  // Under nohup, for one, SIGHUP stays ignored.
    action.sa_handler = RemoveFilesAndEnd;
    action.sa_flags = SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
  for (std::atomic<const char*>& slot : files_to_remove) {
    const char* unused = nullptr;
    slot_ = &slot;
    if (slot.compare_exchange_strong(unused, file_.c_str())) return;
  }
  throw std::length_error("too many files are being written at once");
}

}  // namespace pictures
