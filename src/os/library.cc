#include "src/os/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

namespace infer::os {

Library::Library(const std::string& path, Binding binding)
    : handle_(dlopen(path.c_str(), (binding == Binding::kNow ? RTLD_NOW : RTLD_LAZY) | RTLD_LOCAL)),
      failure_(handle_ == nullptr ? dlerror() : "") {}

void* Library::Symbol(const char* name) const { return dlsym(handle_, name); }

const char* TrustedEnv(const char* name) { return secure_getenv(name); }

std::string FindModule(const char* file_name) {
  namespace fs = std::filesystem;
  static constexpr char kInThisBinary = 0;
  std::vector<fs::path> folders;
  // For the program itself dladdr gives argv[0], which may say nothing about where it is.
  Dl_info self{};
  if (dladdr(&kInThisBinary, &self) != 0 && self.dli_fname[0] == '/') {
    folders.push_back(fs::path(self.dli_fname).parent_path());
  }
  std::error_code unknown;
  if (const fs::path program = fs::read_symlink("/proc/self/exe", unknown); !unknown) {
    for (const char* folder : {".", "../lib", INFER_BIN_TO_LIB})
      folders.push_back(program.parent_path() / folder);
  }
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / file_name, unknown)) return (folder / file_name).lexically_normal();
  }
  return file_name;
}

}  // namespace infer::os
