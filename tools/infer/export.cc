#include <filesystem>
#include <string>
#include <system_error>

#include "infer/error.hpp"
#include "infer/onnx.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/loading.hpp"

namespace infer::tool {

void Export(const Flags& flags) {
  for (const std::filesystem::path& source : {flags.model, flags.weights}) {
    if (std::error_code ignored; std::filesystem::equivalent(source, flags.onnx_file, ignored))
      throw Error(flags.onnx_file + " is an input, and would be replaced; give another -output");
  }
  for (const std::string& warning : ExportOnnx(LoadNet(flags), flags.onnx_file, flags.onnx))
    cli::Say("infer", "warning: " + warning);
}

}  // namespace infer::tool
