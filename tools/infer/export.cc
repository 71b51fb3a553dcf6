#include <filesystem>
#include <string>

#include "infer/onnx.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/loading.hpp"

namespace infer::tool {

void Export(const Flags& flags) {
  for (const std::filesystem::path& source : {flags.model, flags.weights})
    cli::RefuseToReplace(source, flags.output_file, "-output");
  for (const std::string& warning : ExportOnnx(LoadNet(flags), flags.output_file, flags.onnx))
    cli::Say("infer", "warning: " + warning);
}

}  // namespace infer::tool
