#include "tools/common/gpu.hpp"

#include "tools/common/output.hpp"

namespace infer::cli {

std::string_view PrecisionName(Precision precision) {
  if (precision == Precision::kFp32) return "fp32";
  return precision == Precision::kTf32 ? "tf32" : "fp16";
}

void SayWhereItRan(std::string_view program, const Net& net, const NetOptions& options) {
  if (!options.device || !options.device->is_gpu()) return;
  const RunReport report = net.report();
  Say(program, report.Describe() +
                   (report.device.is_gpu() ? "" : ", since INFER_DEVICE=cpu overrides -gpu"));
}

}  // namespace infer::cli
