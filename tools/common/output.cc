#include "tools/common/output.hpp"

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "infer/error.hpp"

namespace infer::cli {

void Say(std::string_view program, std::string_view message) {
  std::cerr << Printable(program) + ": " + Printable(message) + '\n';
}

void FlushResults() {
  if (std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw Error("cannot write to standard output: " + std::generic_category().message(errno));
}

void RefuseToReplace(const std::filesystem::path& input, const std::string& output,
                     std::string_view flag) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored))
    throw Error(output + " is an input, and would be replaced; give another " + std::string(flag));
}

}  // namespace infer::cli
