#include "layers/common/builtin.hpp"

namespace infer::layers::silence {
namespace {

/// Reads blobs and does nothing, so that they are not among the net's outputs.
class Silence final : public Lowered {
 public:
  explicit Silence(const Params& /*layer*/) {}

  Arity arity() const override { return {.max_bottoms = Arity::kAny, .min_tops = 0}; }

  void Reshape(Bottoms /*bottom*/, Tops /*top*/) override {}
  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override {}
  void Lower(Ops& /*ops*/, BottomTensors /*bottom*/, TopTensors /*top*/) const override {}
};

}  // namespace

void Register(Registry& registry) { registry.Add<Silence>("Silence"); }

}  // namespace infer::layers::silence
