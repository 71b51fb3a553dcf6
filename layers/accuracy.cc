#include <algorithm>
#include <optional>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/labels.hpp"

namespace infer::layers::accuracy {
namespace {

/// The share of predictions whose label is among the `top_k` best classes. A tie counts against the
/// label. A second top gets that share for each class.
class Accuracy final : public Builtin {
 public:
  explicit Accuracy(const Params& layer) {
    const Params params = layer.block("accuracy_param");
    top_k_ = ReadAtLeast(params, "top_k", 1, 1);
    axis_ = params.get("axis", 1);
    ignore_label_ = params.find<int>("ignore_label");
  }

  Arity arity() const override { return {.min_bottoms = 2, .max_tops = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    classes_ = ClassesOn(axis_, *bottom[0], *bottom[1]);
    if (top_k_ > classes_.middle) {
      throw Error(
          fmt::format("top_k is {}, but there are only {} classes", top_k_, classes_.middle));
    }
    top[0]->Reshape(Shape{});
    if (top.size() > 1) top[1]->Reshape({classes_.middle});
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    Tally all;
    std::vector<Tally> by_class(classes_.middle);
    ForEachLabel(classes_, *bottom[1], ignore_label_, [&](int o, int label, int i) {
      const float own = x[classes_.index(o, label, i)];
      int rank = 0;
      for (int c = 0; c < classes_.middle; ++c) rank += x[classes_.index(o, c, i)] >= own ? 1 : 0;
      all.Add(rank <= top_k_);
      by_class[label].Add(rank <= top_k_);
    });
    *top[0]->mutable_cpu_data() = all.share();
    if (top.size() > 1) std::ranges::transform(by_class, top[1]->mutable_cpu_data(), &Tally::share);
  }

 private:
  struct Tally {
    int right = 0;
    int seen = 0;

    void Add(bool is_right) {
      right += is_right ? 1 : 0;
      ++seen;
    }
    float share() const { return static_cast<float>(right) / std::max(seen, 1); }
  };

  int top_k_;
  int axis_;
  std::optional<int> ignore_label_;
  AxisSplit classes_{};
};

}  // namespace

void Register(Registry& registry) { registry.Add<Accuracy>("Accuracy"); }

}  // namespace infer::layers::accuracy
