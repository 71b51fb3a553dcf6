#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::dummy_data {
namespace {

/// Tops that are filled with a constant. As in Caffe that happens once, so whatever the caller
/// writes to them stays.
class DummyData final : public Builtin, public onnx::Exportable {
 public:
  explicit DummyData(const Params& layer) : params_(layer.block("dummy_data_param")) {
    for (const Params& shape : params_.blocks("shape")) shapes_.push_back(shape.list<int>("dim"));
    for (const char* name : kLegacyAxes) {
      if (!params_.list<int>(name).empty() && !shapes_.empty()) {
        params_.Fail(name, fmt::format(R"("shape" and "{}" cannot be combined)", name));
      }
    }
    for (const Params& filler : params_.blocks("data_filler")) {
      if (const auto type = filler.get<std::string>("type", "constant"); type != "constant") {
        filler.Fail("type", fmt::format(R"(the "{}" filler is not supported, only "constant"; )"
                                        "to feed other values, make this an Input layer",
                                        type));
      }
      values_.push_back(filler.get("value", 0.0F));
      filler.Ignore({"min", "max", "mean", "std", "sparse", "variance_norm"});
    }
    if (values_.empty()) values_ = {0};
  }

  Arity arity() const override { return {.min_bottoms = 0, .max_tops = Arity::kAny}; }

  void Reshape(Bottoms /*bottom*/, Tops top) override {
    if (std::exchange(filled_, true)) return;
    std::vector<std::pair<const char*, std::vector<int>>> legacy;
    if (std::ranges::any_of(kLegacyAxes, [&](const char* name) { return params_.has(name); })) {
      for (const char* name : kLegacyAxes) legacy.emplace_back(name, params_.list<int>(name));
    }
    for (std::size_t i = 0; i < top.size(); ++i) {
      const auto pick = [&](std::string_view name, const auto& given) {
        if (given.size() != 1 && given.size() != top.size()) {
          params_.Fail(name,
                       fmt::format(R"("{}" is given {} times for {} tops; give one, or one each)",
                                   name, given.size(), top.size()));
        }
        return given[i % given.size()];
      };
      Shape shape = legacy.empty() ? pick("shape", shapes_) : Shape();
      for (const auto& [name, lengths] : legacy) shape.push_back(pick(name, lengths));
      top[i]->Reshape(shape);
      std::ranges::fill(top[i]->mutable_cpu_span(), pick("data_filler", values_));
    }
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override {}
  void Forward_gpu(Bottoms /*bottom*/, Tops /*top*/, GpuStream /*stream*/) override {}

  void Export(onnx::Builder& onnx, BottomTensors /*bottom*/, TopTensors top) const override {
    for (std::size_t i = 0; i < top.size(); ++i) {
      const Shape shape = top[i].shape();
      top[i] = onnx.Literal(
          shape, std::vector(internal::CheckedCount(shape), values_[i % values_.size()]));
    }
  }

 private:
  static constexpr const char* kLegacyAxes[] = {"num", "channels", "height", "width"};

  Params params_;
  std::vector<Shape> shapes_;
  std::vector<float> values_;
  bool filled_ = false;
};

}  // namespace

void Register(Registry& registry) { registry.Add<DummyData>("DummyData"); }

}  // namespace infer::layers::dummy_data
