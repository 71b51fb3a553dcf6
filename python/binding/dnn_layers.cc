#include "python/binding/dnn_layers.hpp"

#include <fmt/format.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "python/binding/dnn_arrays.hpp"
#include "python/binding/python_layer.hpp"

namespace infer::python {
namespace {

/// Runs an `infer.dnn._custom.CustomLayer`.
class PythonDnnLayer final : public dnn_detail::CustomLayer {
 public:
  explicit PythonDnnLayer(nb::object layer) : layer_(std::move(layer)) {}
  PythonDnnLayer(const PythonDnnLayer&) = delete;
  PythonDnnLayer& operator=(const PythonDnnLayer&) = delete;

  /// It may be destroyed in a Forward, which runs without the GIL.
  ~PythonDnnLayer() override {
    const PyGILState_STATE state = TakeGil(PyGILState_Ensure);
    TakeGil([&] { layer_.reset(); });
    PyGILState_Release(state);
  }

  std::vector<Shape> OutputShapes(const std::vector<Shape>& inputs, std::size_t /*tops*/) override {
    CallHost([&](nb::handle /*host*/) {
      shapes_ = nb::cast<std::vector<Shape>>(layer_.attr("output_shapes")(inputs));
    });
    return shapes_;
  }

  void Forward(const std::vector<dnn_detail::ArrayView>& inputs,
               const std::vector<float*>& outputs) override {
    CallHost([&](nb::handle /*host*/) {
      const auto results =
          nb::cast<std::vector<DenseArray>>(layer_.attr("forward")(CopyToNumpy(inputs)));
      if (results.size() < outputs.size())
        throw Error(
            fmt::format("forward gave {} arrays for {} tops", results.size(), outputs.size()));
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const Shape shape = ViewOfDense(results[i]).shape;
        if (shape != shapes_[i]) {
          throw Error(fmt::format("forward gave an array of shape {}, but getMemoryShapes gave {}",
                                  internal::Dimensions(shape), internal::Dimensions(shapes_[i])));
        }
        std::copy_n(results[i].data(), results[i].size(), outputs[i]);
      }
    });
  }

 private:
  nb::object layer_;
  std::vector<Shape> shapes_;
};

nb::object ValuesOfField(const dnn_detail::Field& field) {
  if (!field.integers.empty()) return nb::cast(field.integers);
  return field.reals.empty() ? Texts(field.texts) : nb::cast(field.reals);
}

class RegisteredDnnTypes final : public dnn_detail::CustomTypes {
 public:
  bool Has(const std::string& type) const override {
    bool has = false;
    CallHost(
        [&](nb::handle host) { has = nb::cast<bool>(host.attr("is_registered")(Text(type))); });
    return has;
  }

  std::unique_ptr<dnn_detail::CustomLayer> Make(
      const std::string& /*name*/, const std::string& type,
      const std::vector<dnn_detail::Field>& fields,
      const std::vector<dnn_detail::Array>& weights) const override {
    std::unique_ptr<dnn_detail::CustomLayer> layer;
    CallHost([&](nb::handle host) {
      nb::dict values;
      for (const dnn_detail::Field& field : fields) values[Text(field.name)] = ValuesOfField(field);
      layer = std::make_unique<PythonDnnLayer>(
          host.attr("CustomLayer")(Text(type), values, CopyToNumpy(weights)));
    });
    return layer;
  }
};

}  // namespace

std::shared_ptr<const dnn_detail::CustomTypes> PythonDnnTypes() {
  return std::make_shared<RegisteredDnnTypes>();
}

}  // namespace infer::python
