#include "src/format/model.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tuple>

#include "python/binding/convert.hpp"
#include "python/binding/parts.hpp"
#include "src/net/graph/selection.hpp"

namespace infer::python {
namespace {

using format::Model;
using Names = std::vector<std::string>;

Model Parse(const nb::bytes& text, const std::filesystem::path& origin, std::optional<int> level,
            const Names& stages) {
  return format::ParseModel(View(text), origin, level, stages);
}

nb::list LayerList(const Model& model) {
  nb::list layers;
  for (const format::LayerSpec& layer : model.layers) {
    layers.append(nb::make_tuple(Text(layer.name), Text(layer.type), Texts(layer.bottoms),
                                 Texts(layer.tops), layer.NewParams()));
  }
  return layers;
}

Model Rewired(const Model& model,
              const std::vector<std::tuple<std::size_t, Names, Names>>& layers) {
  Model result = model;
  result.layers.clear();
  for (const auto& [index, bottoms, tops] : layers) {
    format::LayerSpec& layer = result.layers.emplace_back(model.layers.at(index));
    layer.bottoms = bottoms;
    layer.tops = tops;
  }
  return result;
}

}  // namespace

void BindModel(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("parse", Parse, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("layers", LayerList)
      .def("rewired", Rewired)
      .def("needed_for", [](const Model& model, const Names& blobs) {
        return internal::NeededLayers(model, blobs);
      });
}

}  // namespace infer::python
