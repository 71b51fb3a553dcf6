#include <algorithm>

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::parameter {
namespace {

/// Its top is its one weight.
class Parameter final : public Builtin, public onnx::Exportable {
 public:
  explicit Parameter(const Params& layer)
      : params_(layer.block("parameter_param")), shape_(params_.block("shape").list<int>("dim")) {
    ReserveFillers(params_, {"filler"});  // Several forks have added it.
  }

  Arity arity() const override { return {.min_bottoms = 0}; }

  void SetUp(Bottoms /*bottom*/) override { AddWeight(shape_, params_.block("filler")); }
  void Reshape(Bottoms /*bottom*/, Tops top) override { top[0]->Reshape(shape_); }

  void Forward_cpu(Bottoms /*bottom*/, Tops top) override {
    std::ranges::copy(weight(0).cpu_span(), top[0]->mutable_cpu_data());
  }

  void Export(onnx::Builder& onnx, BottomTensors /*bottom*/, TopTensors top) const override {
    top[0] = onnx.Constant(weight(0));
  }

 private:
  Params params_;
  Shape shape_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Parameter>("Parameter"); }

}  // namespace infer::layers::parameter
