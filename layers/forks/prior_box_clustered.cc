#include <cstddef>
#include <vector>

#include "layers/common/fields.hpp"
#include "layers/common/priors.hpp"

namespace infer::layers::prior_box_clustered {
namespace {

/// Intel's default boxes, whose widths and heights are listed.
class PriorBoxClustered final : public Priors {
 public:
  explicit PriorBoxClustered(const Params& layer) : Priors(layer.block("prior_box_param")) {
    const Params params = layer.block("prior_box_param");
    const std::vector<float> widths = ReadPositives(params, "width");
    const std::vector<float> heights = ReadPositives(params, "height");
    if (widths.empty() || widths.size() != heights.size())
      params.Fail("width", R"(it needs one or more "width", and a "height" for each)");
    for (std::size_t i = 0; i < widths.size(); ++i) AddBoxes({widths[i], heights[i]});
    params.Ignore({"flip"});
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<PriorBoxClustered>("PriorBoxClustered"); }

}  // namespace infer::layers::prior_box_clustered
