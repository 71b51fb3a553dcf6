#include "src/net/graph/declared_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "src/core/errors.hpp"
#include "src/core/joined.hpp"
#include "src/core/printable.hpp"

namespace infer::internal {
namespace {

struct Declaration {
  const format::LayerSpec* layer;
  std::string input;
  Shape shape;  // A missing one counts as one negative length.
};

std::vector<Declaration> DeclaredShapes(const format::Model& model) {
  std::vector<Declaration> declared;
  for (const format::LayerSpec& layer : model.layers) {
    if (layer.type != "Input") continue;
    const std::vector<Params> shapes = layer.NewParams().block("input_param").blocks("shape");
    for (std::size_t i = 0; i < layer.tops.size(); ++i) {
      declared.push_back({&layer, layer.tops[i],
                          shapes.empty() ? Shape{-1} : shapes[i % shapes.size()].list<int>("dim")});
    }
  }
  return declared;
}

/// Files for OpenCV, which takes the shape from the array, often have 0, -1 or a picture of one
/// pixel.
bool IsPlaceholder(const Shape& shape) {
  constexpr int kMostColours = 4;
  return std::ranges::any_of(shape, [](int length) { return length < 1; }) ||
         (shape.size() == 4 && shape[1] <= kMostColours && shape[2] == 1 && shape[3] == 1);
}

}  // namespace

void BlameInputShapes(const format::Model& model, const std::map<std::string, Shape>& given,
                      const Error& error) {
  const std::vector<Declaration> declared = DeclaredShapes(model);
  for (const auto& [layer, input, shape] : declared) {
    if (given.contains(input)) continue;
    if (std::ranges::any_of(shape, [](int length) { return length < 0; }))
      FailUnsized(layer->location, input);
    if (!IsPlaceholder(shape)) continue;
    throw UnsizedInputError(
        Printable(fmt::format(R"({0}; if the shape {1} of "{2}" is a placeholder, give the real )"
                              "one with -shape {2}=N,C,H,W, or in NetOptions::input_shapes",
                              error.what(), internal::Joined(shape, "x"), input)),
        input);
  }
  for (const auto& [layer, input, shape] : declared) {
    const auto other = given.find(input);
    if (other == given.end() || other->second == shape || IsPlaceholder(shape)) continue;
    throw Error(Printable(
        fmt::format(R"({}; "{}" was given the shape {}, where the prototxt has {})", error.what(),
                    input, internal::Joined(other->second, "x"), internal::Joined(shape, "x"))));
  }
}

}  // namespace infer::internal
