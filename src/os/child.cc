#include "src/os/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include "src/os/file.hpp"

namespace infer::os {
namespace {

/// Its descriptor is none of the three standard ones, which the host may have closed.
File NewFileInMemory() {
  const int first = memfd_create("infer", MFD_CLOEXEC);
  File file(fdopen(fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w+"));
  if (first >= 0) close(first);
  return file;
}

/// Returns 0, or an errno.
int Spawn(std::vector<std::string>& command, std::FILE* in, std::FILE* out, pid_t& child) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, fileno(in), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(out), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // Its alarm has to end it, whatever the host blocks or ignores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGALRM);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

std::optional<std::string> AskChild(std::vector<std::string> command, std::string_view input) {
  const File question = NewFileInMemory();
  const File answer = NewFileInMemory();
  const bool ready = question && answer &&
                     std::fwrite(std::to_address(input.begin()), 1, input.size(), question.get()) ==
                         input.size() &&
                     std::fseek(question.get(), 0, SEEK_SET) == 0;
  pid_t child = 0;
  if (const int error = ready ? Spawn(command, question.get(), answer.get(), child) : errno;
      !ready || error != 0)
    throw Error("cannot start " + command[0] +
                " to read it: " + std::generic_category().message(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  constexpr int kLoaderFailed = 127;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kLoaderFailed)
    throw Error(command[0] + " lacks a library, such as HDF5's; run it to see which");

  AnswerHeader header{};
  if (std::fseek(answer.get(), 0, SEEK_SET) != 0 ||
      std::fread(&header, sizeof header, 1, answer.get()) != 1)
    return std::nullopt;
  std::string text(header.size, '\0');
  if (std::fread(text.data(), 1, text.size(), answer.get()) != text.size()) return std::nullopt;
  if (header.is_error != 0) throw Error(text);
  return text;
}

}  // namespace infer::os
