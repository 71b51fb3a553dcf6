#pragma once

#include <nanobind/nanobind.h>

namespace infer::python {

// Each adds its share of python/infer/_core.pyi to the module.

void BindBlobs(nanobind::module_& module);
void BindCalibration(nanobind::module_& module);
void BindDevices(nanobind::module_& module);
void BindDnn(nanobind::module_& module);
void BindEngine(nanobind::module_& module);
void BindFiles(nanobind::module_& module);
void BindModel(nanobind::module_& module);
void BindOps(nanobind::module_& module);
void BindParams(nanobind::module_& module);
void BindPictures(nanobind::module_& module);
void BindTasks(nanobind::module_& module);

}  // namespace infer::python
