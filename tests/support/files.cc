#include "tests/support/files.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace infer::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "infer-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::Write(std::string_view name, std::string_view bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::string TempDir::Read(std::string_view name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return bytes.str();
}

ClosedPipe::ClosedPipe() {
  if (pipe(ends_) != 0) throw Error("cannot make a pipe");
  close(ends_[0]);
}

ClosedPipe::~ClosedPipe() { close(ends_[1]); }

std::filesystem::path Built(std::string_view path) {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / path).lexically_normal();
}

int RunProgram(std::string_view name, std::string_view arguments, const TempDir& dir) {
  const std::string command = fmt::format("cd '{}' && '{}' >out 2>err {}", dir.path().string(),
                                          Built(name).string(), arguments);
  // NOLINTNEXTLINE(bugprone-command-processor): the tests redirect as a user would.
  const int status = std::system(command.c_str());
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string Varint(std::uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

std::string NumberField(int number, std::uint64_t value) {
  return Varint(number << 3) + Varint(value);
}

std::string BytesField(int number, std::string_view bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()).append(bytes);
}

std::string BlobProto(const Shape& shape, const Floats& values) {
  std::string lengths;
  for (const int length : shape) lengths += Varint(length);
  return BytesField(5, Raw(values)) + BytesField(7, BytesField(1, lengths));
}

std::string StoredLayer(std::string_view name, const std::vector<std::string>& blobs) {
  std::string layer = BytesField(1, name);
  for (const std::string& blob : blobs) layer += BytesField(7, blob);
  return BytesField(100, layer);
}

}  // namespace infer::test
