#include "src/format/model.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "python/binding/convert.hpp"
#include "python/binding/parts.hpp"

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

}  // namespace

void BindModel(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("parse", Parse, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("layers", LayerList);
}

}  // namespace infer::python
