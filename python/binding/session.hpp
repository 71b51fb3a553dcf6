#pragma once

#include <memory>

#include "infer/net.hpp"
#include "python/binding/python_layer.hpp"

namespace infer::python {

/// A Net with the views of its blobs. A `host` is as for RunWithHost.
struct Session {
  template <class Work>
  void Run(nb::handle host, const Work& work) {
    RunWithHost(host, views, work);
  }

  std::shared_ptr<Net> net{};
  std::shared_ptr<Views> views = std::make_shared<Views>();
};

}  // namespace infer::python
