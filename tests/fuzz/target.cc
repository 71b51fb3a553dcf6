#include "tests/fuzz/target.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <utility>

#include "infer/error.hpp"

namespace infer::fuzz {
namespace {

std::string_view present_input;

}  // namespace

void Require(bool condition, std::string_view complaint) {
  if (condition) return;
  std::cerr << "fault: " << complaint << '\n';
  std::abort();
}

std::optional<std::string> Refusal(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    std::string message = error.what();
    // A message may quote the input, and a fuzzer soon learns which words are looked for.
    const bool quotes =
        present_input.find_first_of(std::string_view("\0\\", 2)) != std::string::npos;
    for (const char* word : {"vector:", "map:", "string:", "view:", "std:", "bad "}) {
      Require(quotes || message.find(word) == std::string::npos ||
                  present_input.find(std::string_view(word).substr(0, 3)) != std::string::npos,
              message);
    }
    return message;
  }
}

std::filesystem::path AsFile(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  Require(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
              std::cmp_equal(pwrite(file, std::to_address(bytes.begin()), bytes.size(), 0),
                             bytes.size()),
          "cannot write the input to a file");
  return "/proc/self/fd/" + std::to_string(file);
}

const std::filesystem::path& ScratchFolder() {
  static std::filesystem::path folder = [] {
    std::string name = std::filesystem::temp_directory_path() / "infer_fuzz_XXXXXX";
    Require(mkdtemp(name.data()) != nullptr, "cannot make a scratch folder");
    return name;
  }();
  [[maybe_unused]] static const int registered =
      std::atexit([] { std::filesystem::remove_all(folder); });
  return folder;
}

}  // namespace infer::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Small, so that no input that stays within it is slow.
  setenv("INFER_MEMORY_LIMIT", "32M", 0);
  infer::fuzz::present_input = {reinterpret_cast<const char*>(data), size};
  infer::fuzz::Fuzz(infer::fuzz::present_input);
  return 0;
}
