#include <algorithm>
#include <utility>
#include <vector>

#include "layers/common/builtin.hpp"

namespace infer::layers::input {
namespace {

/// Declares the net's inputs and gives them their first shapes: one each, or one for all. A shape
/// that the caller has given stays. One with a negative length is left for the caller to give.
class Input final : public Builtin {
 public:
  explicit Input(const Params& layer) : params_(layer.block("input_param")) {
    for (const Params& shape : params_.blocks("shape")) shapes_.push_back(shape.list<int>("dim"));
  }

  Arity arity() const override { return {.min_bottoms = 0, .max_tops = Arity::kAny}; }
  LayerTraits traits() const override { return {.role = Role::kInput}; }

  void Reshape(Bottoms /*bottom*/, Tops top) override {
    const std::vector<Shape> shapes = std::exchange(shapes_, {});  // Later they are the caller's.
    if (shapes.empty()) return;
    if (shapes.size() != 1 && shapes.size() != top.size()) {
      params_.Fail("shape", fmt::format("there are {} shapes for {} tops; give one, or one each",
                                        shapes.size(), top.size()));
    }
    for (std::size_t i = 0; i < top.size(); ++i) {
      const Shape& shape = shapes[i % shapes.size()];
      const bool given = top[i]->num_axes() > 0 || top[i]->count() > 0;
      if (!given && std::ranges::none_of(shape, [](int length) { return length < 0; }))
        top[i]->Reshape(shape);
    }
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override {}

 private:
  Params params_;
  std::vector<Shape> shapes_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Input>("Input"); }

}  // namespace infer::layers::input
