#include "src/hdf5/in_child.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <memory>
#include <system_error>

#include "infer/error.hpp"

namespace infer::hdf5 {
namespace {

/// Comes before the text. The exit status would not do, as the host program may take it first.
struct Header {
  std::size_t size;
  std::size_t threw;
};

struct Closer {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

[[noreturn]] void Serve(const std::function<std::string()>& work, unsigned seconds, std::FILE* to) {
  // A crash is no business of the host's handlers, nor worth a core file or a message.
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_DUMPABLE, 0);
  if (fileno(to) != STDERR_FILENO) close(STDERR_FILENO);
  alarm(seconds);

  std::string text;
  Header header{};
  try {
    text = work();
  } catch (const std::exception& error) {
    text = error.what();
    header.threw = 1;
  }
  header.size = text.size();
  std::fwrite(&header, sizeof header, 1, to);
  std::fwrite(text.data(), 1, text.size(), to);
  std::fflush(to);
  _exit(0);
}

}  // namespace

std::optional<std::string> InChild(const std::function<std::string()>& work, unsigned seconds) {
  const std::unique_ptr<std::FILE, Closer> answer(fdopen(memfd_create("hdf5", MFD_CLOEXEC), "w+"));
  const pid_t child = answer ? fork() : -1;
  if (child < 0)
    throw Error("cannot start a process to read it: " + std::generic_category().message(errno));
  if (child == 0) Serve(work, seconds, answer.get());
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }

  Header header{};
  if (std::fseek(answer.get(), 0, SEEK_SET) != 0 ||
      std::fread(&header, sizeof header, 1, answer.get()) != 1)
    return std::nullopt;
  std::string text(header.size, '\0');
  if (std::fread(text.data(), 1, text.size(), answer.get()) != text.size()) return std::nullopt;
  if (header.threw != 0) throw Error(text);
  return text;
}

}  // namespace infer::hdf5
