#pragma once

#include <memory>

#include "infer/dnn/detail/net_core.hpp"

namespace infer::python {

/// The types of `infer.dnn.registerLayer`. They and their layers work only within RunWithHost,
/// whose host is the module `infer.dnn._custom`.
std::shared_ptr<const dnn_detail::CustomTypes> PythonDnnTypes();

}  // namespace infer::python
