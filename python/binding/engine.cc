#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <utility>

#include "infer/testing.hpp"
#include "python/binding/parts.hpp"
#include "python/binding/session.hpp"
#include "src/core/precision.hpp"
#include "src/core/stopwatch.hpp"
#include "src/core/thread_pool.hpp"
#include "src/net/calibrating.hpp"
#include "src/net/engine.hpp"
#include "src/net/feed.hpp"
#include "src/net/load.hpp"
#include "src/net/onnx_export.hpp"
#include "src/net/testing.hpp"

namespace infer::python {
namespace {

using Path = std::filesystem::path;

Precision RequirePrecision(const std::string& name) {
  if (const std::optional<Precision> precision = internal::PrecisionNamed(name)) return *precision;
  throw std::invalid_argument("the precision is '" + name +
                              "', but must be one of fp32, tf32, fp16 and int8");
}

/// `device` is a GPU's number, -1 for the CPU, or nothing to follow the mode.
NetOptions MakeOptions(std::optional<int> device, int threads, bool reference,
                       const std::string& precision, std::map<std::string, Shape> input_shapes,
                       bool use_fillers, bool tune, std::vector<std::string> until,
                       std::string fork, std::optional<Path> calibration) {
  NetOptions options{.threads = threads,
                     .reference = reference,
                     .precision = RequirePrecision(precision),
                     .input_shapes = std::move(input_shapes),
                     .use_fillers = use_fillers,
                     .tune = tune,
                     .until = std::move(until),
                     .fork = std::move(fork),
                     .calibration = std::move(calibration).value_or(Path())};
  if (device) options.device = *device < 0 ? Device::Cpu() : Device::Gpu(*device);
  return options;
}

/// `make` gives the Net, and may call the host's layers.
template <class Make>
Session NewSession(nb::handle host, const Make& make) {
  Session session;
  session.Run(host, [&] {
    session.net = std::make_shared<Net>(make());
    NoticeEarlyWrites(session.net->layers());
  });
  return session;
}

/// `weights` is the path of a caffemodel or, with its `contents`, what errors call those.
internal::WeightFile OpenWeights(const Path& weights, std::optional<std::string_view> contents) {
  return contents ? internal::WeightFile(*contents, weights) : internal::WeightFile(weights);
}

std::optional<std::string_view> ViewIfAny(const std::optional<nb::bytes>& contents) {
  return contents ? std::optional(View(*contents)) : std::nullopt;
}

Session Open(const format::Model& model, const NetOptions& options,
             const std::set<std::string>& python_types, nb::handle host,
             const std::optional<Path>& weights, const std::optional<nb::bytes>& contents) {
  const auto find_factories = [&](const format::Model& selected) {
    return ChooseFactories(selected, python_types);
  };
  return NewSession(host, [&, bytes = ViewIfAny(contents)] {
    if (!weights) return internal::NewNet(model, options, nullptr, find_factories);
    const internal::WeightFile file = OpenWeights(*weights, bytes);
    return internal::NewNet(model, options, &file, find_factories);
  });
}

void Load(Session& self, const Path& weights, const std::optional<nb::bytes>& contents) {
  internal::Engine& engine = internal::EngineOf(*self.net);
  WithoutGil([&, bytes = ViewIfAny(contents)] {
    OpenWeights(weights, bytes).LoadInto(engine.weights, engine.runtime.pool());
  });
}

nb::list Named(const Session& self, const std::vector<std::string>& names,
               const std::function<Blob*(std::size_t)>& blob) {
  nb::list pairs;
  for (std::size_t i = 0; i < names.size(); ++i)
    pairs.append(nb::make_tuple(Text(names[i]), BlobHandle{blob(i), self.views}));
  return pairs;
}

nb::list Blobs(const Session& self) {
  const std::vector<std::string>& names = self.net->blob_names();
  return Named(self, names, [&](std::size_t i) { return self.net->blob_by_name(names[i]); });
}

nb::list Outputs(const Session& self) {
  return Named(self, self.net->output_names(),
               [&](std::size_t i) { return self.net->output_blobs()[i]; });
}

nb::list Layers(const Session& self) {
  nb::list layers;
  for (const Layer* layer : self.net->layers()) {
    nb::list weights;
    for (Blob* weight : layer->blobs()) weights.append(BlobHandle{weight, self.views});
    layers.append(nb::make_tuple(Text(layer->name()), Text(layer->type()),
                                 Texts(layer->bottom_names()), Texts(layer->top_names()), weights));
  }
  return layers;
}

/// Gives an input the shape and the values of a dense array of floats, and returns false for any
/// other object. It saves many calls in Python, whose code a Forward evicts from the caches.
bool Feed(Session& self, std::size_t input, nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release(&buffer, PyBuffer_Release);
  if (buffer.format == nullptr || std::string_view(buffer.format) != "f" || buffer.len == 0 ||
      buffer.len > std::numeric_limits<int>::max()) {
    return false;
  }
  internal::Feed(*self.net, *self.net->input_blobs().at(input),
                 Shape(buffer.shape, buffer.shape + buffer.ndim),
                 static_cast<const float*>(buffer.buf));
  return true;
}

/// Returns false if it stopped because `timeout` seconds had passed.
bool Forward(Session& self, nb::handle host, int start, int end, double timeout,
             bool on_main_thread) {
  const internal::Stopwatch watch;
  SignalPoller signals;
  const auto check = [&] {
    if (on_main_thread) signals.Poll();
    return watch.seconds() >= timeout;
  };
  std::function<bool()> cancelled;
  if (on_main_thread || timeout < std::numeric_limits<double>::infinity())
    cancelled = std::cref(check);
  bool finished = false;
  self.Run(host, [&] {
    self.views->BeforeForward();
    finished = self.net->ForwardUnlessCancelled(cancelled, start, end);
  });
  return finished;
}

}  // namespace

void BindEngine(nb::module_& module) {
  using Self = Session&;
  module.def("check_signals", [] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  nb::class_<NetOptions>(module, "Options")
      .def_static("make", MakeOptions, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Session>(module, "Engine")
      .def_static("open", Open, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
                  nb::arg().none())
      .def("clone",
           [](Self self, nb::handle host) {
             return NewSession(host, [&] { return self.net->Clone(); });
           })
      .def("name", [](Self self) { return Text(self.net->name()); })
      .def("inputs", [](Self self) { return Texts(self.net->input_names()); })
      .def("outputs", Outputs)
      .def("blobs", Blobs)
      .def("layers", Layers)
      .def("warnings", [](Self self) { return Texts(self.net->warnings()); })
      .def("load", Load, nb::arg(), nb::arg().none())
      .def("save",
           [](Self self, const Path& file) { WithoutGil([&] { self.net->SaveWeights(file); }); })
      .def("export_clone",
           [](Self self, nb::handle host, const Path& file, bool dynamic, bool fixed_batch) {
             std::vector<std::string> warnings;
             self.Run(host, [&] {
               warnings = internal::ExportClone(*self.net, file, {dynamic, fixed_batch});
             });
             return Texts(warnings);
           })
      .def("missing", [](Self self) { return Texts(self.net->layers_without_weights()); })
      .def("reshape",
           [](Self self, nb::handle host) { self.Run(host, [&] { self.net->Reshape(); }); })
      .def("prepare",
           [](Self self, nb::handle host) { self.Run(host, [&] { self.net->Prepare(); }); })
      .def("feed", Feed)
      .def("forward", Forward)
      .def("report",
           [](Self self) {
             const RunReport report = self.net->report();
             return nb::make_tuple(report.device.ordinal(), Texts(report.layers_on_gpu),
                                   Texts(report.layers_on_cpu), Texts(report.warnings),
                                   Text(report.Describe()));
           })
      .def("device", [](Self self) { return self.net->device().ordinal(); })
      .def("threads", [](Self self) { return self.net->threads(); })
      .def("set_threads", [](Self self, int threads) { self.net->set_threads(threads); })
      .def("seed_missing_weights", [](Self self) { SeedMissingWeights(*self.net); })
      .def("seed_inputs",
           [](Self self, float low, float high) { SeedInputs(*self.net, low, high); })
      .def("clone_for_check",
           [](Self self, nb::handle host, bool reference) {
             return NewSession(host, [&] { return internal::CloneForCheck(*self.net, reference); });
           })
      .def("clone_for_calibration",
           [](Self self, nb::handle host) {
             return NewSession(host, [&] { return internal::CloneForCalibration(*self.net); });
           })
      .def("require_same_blobs", [](Self self, Self reference, float tolerance) {
        WithoutGil([&] { internal::RequireSameBlobs(*self.net, *reference.net, tolerance); });
      });
}

}  // namespace infer::python
