#include "tools/common/gpu.hpp"

#include <set>
#include <string>

#include "tools/common/output.hpp"

namespace infer::cli {

std::vector<Device> GpuList::Others(const Net& first) const {
  std::vector<Device> devices;
  if (!first.device().is_gpu()) return devices;
  for (const int ordinal : ordinals) devices.push_back(Device::Gpu(ordinal));
  if (all) {
    for (const GpuInfo& gpu : ListGpus()) devices.push_back(Device::Gpu(gpu.ordinal));
  }
  std::erase(devices, first.device());
  return devices;
}

void SayWhereItRan(std::string_view program, std::span<const Net* const> nets,
                   const NetOptions& options) {
  if (!options.device || !options.device->is_gpu()) return;
  std::set<std::string> said;
  for (const Net* net : nets) {
    const RunReport report = net->report();
    for (const std::string& warning : report.warnings) {
      if (said.insert(warning).second) Say(program, warning);
    }
    if (report.device.is_gpu()) {
      Say(program, report.Describe());
    } else if (net->device().is_gpu()) {
      Say(program, "no work was left for " + net->device().name());
    } else {
      Say(program, report.Describe() + ", since INFER_DEVICE=cpu overrides -gpu");
    }
  }
}

}  // namespace infer::cli
