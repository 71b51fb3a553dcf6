#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "infer/layer.hpp"
#include "infer/registry.hpp"
#include "python/binding/blobs.hpp"
#include "src/core/stopwatch.hpp"
#include "src/format/model.hpp"

namespace infer::python {

/// Runs `work` without the GIL, and lets the Python layers that it reaches call `host`, an
/// `infer._layer.Host`. Their objects belong to it and not to C++, so that the garbage collector
/// sees every reference. What one of them raises comes out as itself, with its location as a note.
void RunWithHost(nb::handle host, const std::shared_ptr<Views>& views,
                 const std::function<void()>& work);

/// Within RunWithHost: calls `call(host)` with the GIL. If that raises, it throws an Error with
/// `note`, for RunWithHost to raise the original.
void CallHost(const std::function<void(nb::handle host)>& call,
              const char* note = "raised in this layer");

/// Within RunWithHost: lets Python's signal handlers run, and throws if one raises, as Ctrl-C's
/// does.
void CheckSignals();

/// Calls CheckSignals only now and then, since that may have to wait for the GIL.
class SignalPoller {
 public:
  void Poll();

 private:
  internal::Stopwatch since_last_look_;
};

/// The factory of each of the model's layers. Those of `python_types` ask the host first.
std::vector<LayerFactory> ChooseFactories(const format::Model& model,
                                          const std::set<std::string>& python_types);

/// What a Python layer did to its weights while it was set up, nobody was watching yet. Counts
/// those weights as written.
void NoticeEarlyWrites(const std::vector<Layer*>& layers);

}  // namespace infer::python
