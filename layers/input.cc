#include <utility>
#include <vector>

#include "layers/common/builtin.hpp"

namespace infer::layers::input {
namespace {

/// Declares the net's inputs and gives them their first shapes: one each, or one for all.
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
    for (std::size_t i = 0; i < top.size(); ++i) top[i]->Reshape(shapes[i % shapes.size()]);
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override {}

 private:
  Params params_;
  std::vector<Shape> shapes_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Input>("Input"); }

}  // namespace infer::layers::input
