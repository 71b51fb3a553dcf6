#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <utility>

#include "infer/dnn/detail/model_core.hpp"
#include "python/binding/dnn_arrays.hpp"
#include "python/binding/dnn_layers.hpp"
#include "python/binding/parts.hpp"
#include "python/binding/session.hpp"
#include "src/dnn/net_state.hpp"

namespace infer::python {
namespace {

using dnn_detail::ArrayView;
using dnn_detail::ModelCore;
using dnn_detail::NetCore;

/// Bytes are the contents, and a string is a path.
dnn_detail::Source DnnSource(nb::handle source) {
  if (!nb::isinstance<nb::bytes>(source)) return {nb::cast<std::string>(source), nullptr, 0};
  const std::string_view contents = View(nb::borrow<nb::bytes>(source));
  return {"", contents.data(), contents.size()};
}

void OpenDnnNet(NetCore* self, nb::handle prototxt, nb::handle caffemodel) {
  const dnn_detail::Source text = DnnSource(prototxt);
  const dnn_detail::Source weights = DnnSource(caffemodel);
  WithoutGil([&] { new (self) NetCore(text, weights, PythonDnnTypes()); });
}

void SetDnnWeights(NetCore& self, int layer, const std::vector<DenseArray>& given) {
  std::vector<dnn_detail::Array> weights;
  weights.reserve(given.size());
  for (const DenseArray& array : given)
    weights.push_back({ViewOfDense(array).shape, {array.data(), array.data() + array.size()}});
  self.SetWeights(layer, std::move(weights));
}

nb::list DnnForward(NetCore& self, nb::handle host, const std::vector<std::string>& layers,
                    bool all_results, int most_threads, bool on_main_thread) {
  SignalPoller signals;
  std::function<void()> check;
  if (on_main_thread) check = [&] { signals.Poll(); };
  std::vector<std::vector<ArrayView>> results;
  RunWithHost(host, {}, [&] { results = self.Forward(layers, all_results, most_threads, check); });
  nb::list lists;
  for (const std::vector<ArrayView>& views : results) lists.append(CopyToNumpy(views));
  return lists;
}

/// For each of its Nets: the blobs that it is for, the inputs that they need, and the Net.
nb::list DnnEngines(const NetCore& self) {
  nb::list engines;
  for (const std::shared_ptr<dnn_detail::Subnet>& subnet : StateOf(self).subnets)
    engines.append(nb::make_tuple(subnet->wanted, subnet->inputs, Session{{subnet, &subnet->net}}));
  return engines;
}

nb::list DnnDetections(const ModelCore& self, const NetCore& net,
                       const std::vector<DenseArray>& results, int width, int height,
                       float threshold) {
  std::vector<ArrayView> views;
  views.reserve(results.size());
  for (const DenseArray& result : results) views.push_back(ViewOfDense(result));
  nb::list found;
  for (const dnn_detail::Detection& one : self.Detections(net, views, width, height, threshold)) {
    found.append(nb::make_tuple(one.class_id, one.score,
                                nb::make_tuple(one.x, one.y, one.width, one.height)));
  }
  return found;
}

void BindDnnNet(nb::module_& module) {
  using Self = NetCore&;
  using Name = const std::string&;
  using Numbers = const std::vector<double>&;
  nb::class_<NetCore>(module, "DnnNet")
      .def("__init__", OpenDnnNet)
      .def("layer_names", &NetCore::layer_names)
      .def("layer_types", &NetCore::layer_types)
      .def("distinct_types", &NetCore::DistinctTypes)
      .def("find_layer", &NetCore::FindLayer)
      .def("require_layer", nb::overload_cast<int>(&NetCore::RequireLayer, nb::const_))
      .def("require_layer", nb::overload_cast<Name>(&NetCore::RequireLayer, nb::const_))
      .def("unread_layers", &NetCore::UnreadLayers)
      .def("output_index", &NetCore::OutputIndex)
      .def("weights", [](Self self, int layer) { return CopyToNumpy(self.Weights(layer)); })
      .def("set_weights", SetDnnWeights)
      .def("set_target", &NetCore::SetTarget)
      .def("set_input", [](Self self, Name name, const DenseArray& blob, Numbers mean,
                           Numbers scale) { self.SetInput(name, ViewOfDense(blob), mean, scale); })
      .def("forward", DnnForward)
      .def("profile",
           [](Self self, nb::handle host) {
             std::pair<double, std::vector<double>> times;
             RunWithHost(host, {}, [&] { times.first = self.Profile(times.second); });
             return times;
           })
      .def("flops",
           [](Self self, nb::handle host, int layer, const std::vector<Shape>& shapes) {
             std::int64_t flops = 0;
             RunWithHost(host, {}, [&] { flops = self.Flops(layer, shapes); });
             return flops;
           })
      .def("take_warnings", &NetCore::TakeWarnings)
      .def("engines", DnnEngines);
  module.def("prototxt_position", [](Name model, Name config, Name framework) {
    using enum dnn_detail::Prototxt;
    const dnn_detail::Prototxt which = dnn_detail::FindPrototxt(model, config, framework);
    return which == kNeither ? std::nullopt : std::optional(which == kModel ? 0 : 1);
  });
}

void BindDnnModel(nb::module_& module) {
  using dnn_detail::Needs;
  nb::enum_<Needs>(module, "DnnNeeds")
      .value("ANY_OUTPUTS", Needs::kAnyOutputs)
      .value("ONE_OUTPUT", Needs::kOneOutput)
      .value("DETECTIONS", Needs::kDetections);
  nb::class_<ModelCore>(module, "DnnModel")
      .def(nb::init<const NetCore&>())
      .def_rw("width", &ModelCore::width)
      .def_rw("height", &ModelCore::height)
      .def_rw("scale", &ModelCore::scale)
      .def_rw("outputs", &ModelCore::outputs)
      .def("check", &ModelCore::Check)
      .def("set_inputs", [](const ModelCore& self, NetCore& net,
                            const DenseArray& blob) { self.SetInputs(net, ViewOfDense(blob)); })
      .def("detections", DnnDetections);
  module.def("best_class", [](const DenseArray& scores, bool softmax) {
    return dnn_detail::BestClass(ViewOfDense(scores), softmax);
  });
  module.def("best_class_of_each_pixel", [](const DenseArray& scores) {
    const std::vector<std::uint8_t> classes = dnn_detail::BestClassOfEachPixel(ViewOfDense(scores));
    return nb::bytes(classes.data(), classes.size());
  });
}

}  // namespace

void BindDnn(nb::module_& module) {
  BindDnnNet(module);
  BindDnnModel(module);
}

}  // namespace infer::python
