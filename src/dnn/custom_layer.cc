#include "src/dnn/custom_layer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "src/format/prototxt.hpp"

namespace infer::dnn_detail {
namespace {

template <class Number>
std::optional<Number> NumberIn(const internal::ParamsField& field) {
  if (field.quoted) return std::nullopt;
  std::string_view text = field.value;
  if (text == "true" || text == "false") return text == "true";
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const char* end = std::to_address(text.end());
  const auto [rest, failure] = std::from_chars(std::to_address(text.begin()), end, number);
  const std::string_view suffix(rest, end);
  const bool whole = suffix.empty() || (std::is_floating_point_v<Number> && suffix == "f");
  return failure == std::errc() && whole ? std::optional(number) : std::nullopt;
}

/// Adds the values of `field`, or of all fields within it, to those of the same name.
void CollectValues(const internal::ParamsField& field, std::vector<Field>& fields) {
  if (field.block) {
    for (const internal::ParamsField& inner : field.block->fields) CollectValues(inner, fields);
    return;
  }
  const auto found = std::ranges::find(fields, field.name, &Field::name);
  Field& same = found != fields.end() ? *found : fields.emplace_back();
  same.name = field.name;
  same.texts.push_back(field.value);
  if (const auto real = NumberIn<double>(field)) same.reals.push_back(*real);
  if (const auto integer = NumberIn<std::int64_t>(field)) same.integers.push_back(*integer);
}

/// Takes all the `..._param` blocks of a layer.
std::vector<Field> TakeFields(const Params& params) {
  std::vector<Field> fields;
  for (const internal::ParamsField& field : internal::BlockOf(params).fields) {
    if (!field.name.ends_with("_param")) continue;
    CollectValues(field, fields);
    params.Ignore({field.name});
  }
  for (Field& field : fields) {
    const std::size_t count = field.texts.size();
    if (field.integers.size() < count) field.integers.clear();
    if (field.reals.size() == count) field.texts.clear();
    if (field.reals.size() < count || !field.integers.empty()) field.reals.clear();
  }
  return fields;
}

class CustomLayerAdapter final : public Layer {
 public:
  CustomLayerAdapter(std::unique_ptr<CustomLayer> layer, std::vector<Shape> stored_shapes)
      : layer_(std::move(layer)), stored_shapes_(std::move(stored_shapes)) {}

  Arity arity() const override { return {0, Arity::kAny, 0, Arity::kAny}; }

  /// The program's layer has its own copy of the weights. They are declared here all the same,
  /// since the engine refuses a caffemodel that has weights for a layer that takes none.
  void SetUp(Bottoms /*bottom*/) override {
    for (const Shape& shape : stored_shapes_) AddWeight(shape);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    std::vector<Shape> inputs;
    for (const Blob* blob : bottom) inputs.push_back(blob->shape());
    const std::vector<Shape> shapes = layer_->OutputShapes(inputs, top.size());
    if (shapes.size() < top.size()) {
      throw Error(
          fmt::format("getMemoryShapes gave {} shapes for {} tops", shapes.size(), top.size()));
    }
    for (std::size_t i = 0; i < top.size(); ++i) top[i]->Reshape(shapes[i]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    std::vector<ArrayView> inputs;
    std::vector<float*> outputs;
    for (const Blob* blob : bottom) inputs.push_back({blob->shape(), blob->cpu_data()});
    for (Blob* blob : top) outputs.push_back(blob->mutable_cpu_data());
    layer_->Forward(inputs, outputs);
  }

 private:
  std::unique_ptr<CustomLayer> layer_;
  std::vector<Shape> stored_shapes_;
};

}  // namespace

std::unique_ptr<Layer> MakeCustomLayer(const CustomTypes& types, const Graph& graph,
                                       const Weights& weights, std::size_t node,
                                       const Params& params) {
  std::vector<Shape> stored_shapes;
  for (const Array& array : weights.Stored(node)) stored_shapes.push_back(array.shape);
  const format::LayerSpec& spec = graph.nodes()[node];
  return std::make_unique<CustomLayerAdapter>(
      types.Make(spec.name, spec.type, TakeFields(params), weights.Of(node)),
      std::move(stored_shapes));
}

}  // namespace infer::dnn_detail
