#include <nanobind/stl/optional.h>

#include <vector>

#include "infer/device.hpp"
#include "python/binding/convert.hpp"
#include "python/binding/parts.hpp"

namespace infer::python {

void BindDevices(nb::module_& module) {
  module.def("set_mode_cpu", set_mode_cpu);
  module.def("set_mode_gpu", [] { WithoutGil(set_mode_gpu); });
  module.def("set_device", [](int ordinal) { WithoutGil([&] { set_device(ordinal); }); });
  module.def("current_device", [] { return current_device().ordinal(); });
  module.def("list_gpus", [] {
    std::vector<GpuInfo> gpus;
    WithoutGil([&] { gpus = ListGpus(); });
    nb::list rows;
    for (const GpuInfo& gpu : gpus) {
      rows.append(nb::make_tuple(gpu.ordinal, gpu.name,
                                 nb::make_tuple(gpu.capability_major, gpu.capability_minor),
                                 gpu.memory_bytes, gpu.uuid, gpu.pci_id, gpu.numa_node));
    }
    return rows;
  });
}

}  // namespace infer::python
