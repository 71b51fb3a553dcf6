#pragma once

#include <atomic>
#include <string>

namespace pictures {

/// While this exists, a signal that ends the program (Ctrl-C, SIGTERM or SIGHUP) removes a file.
class RemoveIfInterrupted {
 public:
  explicit RemoveIfInterrupted(std::string file);
  RemoveIfInterrupted(const RemoveIfInterrupted&) = delete;
  RemoveIfInterrupted& operator=(const RemoveIfInterrupted&) = delete;
  ~RemoveIfInterrupted() { *slot_ = nullptr; }

 private:
  std::string file_;
  std::atomic<const char*>* slot_ = nullptr;
};

}  // namespace pictures
