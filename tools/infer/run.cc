#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/blob_files.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/loading.hpp"

namespace infer::tool {
namespace {

namespace fs = std::filesystem;

/// The blobs that -output asks for, with their files. Makes the folders.
std::vector<std::pair<const Blob*, fs::path>> Wanted(const Net& net,
                                                     const std::vector<std::string>& flags) {
  const std::vector<Result> results = ResultsOf(net);
  std::vector<std::pair<const Blob*, fs::path>> wanted;
  for (const std::string& flag : flags) {
    auto [name, file] = ParseBlobFile(flag);
    if (name.empty() && NamesAFolder(file)) {
      std::error_code error;
      fs::create_directories(file, error);
      if (error) throw Error(fmt::format("{}: cannot make the folder: {}", file, error.message()));
      for (const Result& result : results)
        wanted.emplace_back(result.blob, fs::path(file) / FileNameOf(result.name));
      continue;
    }
    if (name.empty()) {
      RequireOnlyOne("output", net.output_names());
      name = net.output_names()[0];
    }
    const auto result = std::ranges::find(results, name, &Result::name);
    wanted.emplace_back(result != results.end() ? result->blob : net.blob_by_name(name), file);
  }
  return wanted;
}

}  // namespace

void Run(Flags flags) {
  std::vector<std::string> unfilled;
  Net net = LoadWithInputs(flags, unfilled);
  for (const std::string& name : unfilled)
    cli::Say("infer", fmt::format(R"(no -input for "{}", so it is all zeros)", name));
  const auto wanted = Wanted(net, flags.outputs);
  // Requested before the Forward, so that they need not be computed twice.
  for (const auto& [blob, file] : wanted) blob->cpu_data();
  net.Forward();
  cli::SayWhereItRan("infer", net, flags.net);
  for (const auto& [blob, file] : wanted) WriteNpy(file, *blob);
}

}  // namespace infer::tool
