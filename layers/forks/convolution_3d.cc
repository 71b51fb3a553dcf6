#include "layers/common/fields.hpp"
#include "layers/common/filter_bank.hpp"

namespace infer::layers::convolution_3d {
namespace {

/// C3D's convolution over time, height and width.
class Convolution3d final : public FilterBank {
 public:
  explicit Convolution3d(const Params& layer)
      : FilterBank(layer.block("convolution3d_param"),
                   ReadVideoSlides(layer.block("convolution3d_param"), /*pads_time=*/true)) {
    // The fork ignores the first, and the second only splits its work.
    layer.block("convolution3d_param").Ignore({"group", "filter_group"});
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Convolution3d>("Convolution3D"); }

}  // namespace infer::layers::convolution_3d
