#include "python/binding/python_layer.hpp"

#include <fmt/format.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "infer/error.hpp"
#include "python/binding/ops.hpp"
#include "src/core/storage.hpp"
#include "src/net/graph/registry.hpp"

namespace infer::python {
namespace {

/// One RunWithHost. Layers run on the thread that called the engine.
struct Run {
  nb::handle host;
  std::weak_ptr<Views> views;
  nb::object raised{};
};

thread_local Run* current_run = nullptr;

/// `add_note`, which Python 3.10 lacks.
void AddNote(nb::handle exception, const nb::str& note) {
  if (!nb::hasattr(exception, "__notes__")) exception.attr("__notes__") = nb::list();
  exception.attr("__notes__").attr("append")(note);
}

template <class Blobs>
nb::list Handles(Blobs blobs) {
  nb::list list;
  for (const Blob* blob : blobs)
    list.append(BlobHandle{const_cast<Blob*>(blob), current_run->views});
  return list;
}

/// Stands in the engine for the host's layer number `index`.
class PythonLayer final : public Layer {
 public:
  PythonLayer(std::size_t index, Form form) : index_(index), form_(form) {}

  Arity arity() const override { return {0, Arity::kAny, 0, Arity::kAny}; }
  LayerTraits traits() const override { return {.form = form_}; }

  void Reshape(Bottoms bottom, Tops top) override {
    CallHost([&](nb::handle host) {
      if (!std::exchange(set_up_, true)) SetUpWithTops(host, bottom, top);
      host.attr("reshape")(index_, Handles(bottom), Handles(top));
    });
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    CallHost([&](nb::handle host) { host.attr("forward")(index_, Handles(bottom), Handles(top)); });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    std::vector<Tensor> results;
    CallHost([&](nb::handle host) {
      const auto during_call = std::make_shared<Ops*>(&ops);
      results = nb::cast<std::vector<Tensor>>(host.attr("lower")(
          index_, OpsHandle{during_call}, std::vector(bottom.begin(), bottom.end())));
    });
    if (results.size() != top.size())
      throw Error(
          fmt::format("its lower returned {} tensors for {} tops", results.size(), top.size()));
    std::ranges::copy(results, top.begin());
  }

 private:
  /// SetUp itself comes too early for pycaffe's layers, which shape their tops there.
  void SetUpWithTops(nb::handle host, Bottoms bottom, Tops top) {
    const auto during_setup = std::make_shared<PythonLayer*>(this);
    const auto add_weight = [weak = std::weak_ptr(during_setup),
                             views = current_run->views](const Shape& shape) {
      const std::shared_ptr<PythonLayer*> layer = weak.lock();
      if (!layer) throw Error("a layer can add weights only in its setup");
      (*layer)->AddWeight(shape);
      return BlobHandle{(*layer)->blobs().back(), views};
    };
    host.attr("setup")(index_, Handles(bottom), Handles(top), nb::cpp_function(add_weight));
  }

  std::size_t index_;
  Form form_;
  bool set_up_ = false;
};

/// `model` outlives the factory, since a Net and its clones keep both.
LayerFactory AskingHost(const format::Model* model, std::size_t index) {
  return [model, index](const Params& params) -> std::unique_ptr<Layer> {
    const format::LayerSpec& spec = model->layers[index];
    bool made = false;
    bool lowers = false;
    CallHost([&](nb::handle host) {
      made = nb::cast<bool>(host.attr("make")(index, Text(spec.type), Params(params)));
      lowers = made && nb::cast<bool>(host.attr("lowers")(index));
    });
    if (made) return std::make_unique<PythonLayer>(index, lowers ? Form::kLowered : Form::kPlain);
    const LayerFactory own =
        internal::FindFactories({.origin = model->origin, .layers = {spec}})[0];
    if (!own) throw Error("its factory returned None, and the engine has no layer of that type");
    return own(params);
  };
}

}  // namespace

void CallHost(const std::function<void(nb::handle host)>& call, const char* note) {
  Run& run = *current_run;
  const PyGILState_STATE state = TakeGil(PyGILState_Ensure);
  std::exception_ptr failure;
  TakeGil([&] {  // Python code drops the GIL and takes it again.
    try {
      call(run.host);
    } catch (const nb::python_error& error) {
      run.raised = nb::borrow(error.value());
      failure = std::make_exception_ptr(Error(note));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  });
  PyGILState_Release(state);
  if (failure) std::rethrow_exception(failure);
}

void RunWithHost(nb::handle host, const std::shared_ptr<Views>& views,
                 const std::function<void()>& work) {
  Run run{host, views};
  try {
    WithoutGil([&] {
      Run* const outer = std::exchange(current_run, &run);
      const auto restore = [outer](Run* /*run*/) { current_run = outer; };
      const std::unique_ptr<Run, decltype(restore)> guard(&run, restore);
      work();
    });
  } catch (const Error& error) {
    if (!run.raised.is_valid()) throw;
    AddNote(run.raised, Text(error.what()));
    PyErr_SetObject(run.raised.type().ptr(), run.raised.ptr());
    throw nb::python_error();
  }
}

void CheckSignals() {
  CallHost([](nb::handle host) { host.attr("check_signals")(); }, "the forward was interrupted");
}

void SignalPoller::Poll() {
  constexpr double kSecondsBetweenLooks = 0.1;
  if (since_last_look_.seconds() < kSecondsBetweenLooks) return;
  since_last_look_ = {};
  CheckSignals();
}

std::vector<LayerFactory> ChooseFactories(const format::Model& model,
                                          const std::set<std::string>& python_types) {
  std::vector<LayerFactory> factories = internal::FindFactories(model);
  for (std::size_t i = 0; i < factories.size(); ++i) {
    const format::LayerSpec& layer = model.layers[i];
    if (!layer.inserted && python_types.contains(layer.type)) factories[i] = AskingHost(&model, i);
  }
  return factories;
}

void NoticeEarlyWrites(const std::vector<Layer*>& layers) {
  for (const Layer* layer : layers) {
    if (dynamic_cast<const PythonLayer*>(layer) == nullptr) continue;
    for (Blob* weight : layer->blobs()) {
      if (internal::StorageOf(*weight).head() != SyncedMemory::Head::kUninitialized)
        weight->mutable_cpu_data();
    }
  }
}

}  // namespace infer::python
