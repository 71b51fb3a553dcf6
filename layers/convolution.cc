#include "layers/common/filter_bank.hpp"

namespace infer::layers::convolution {
namespace {

/// Slides each filter over the input, without flipping it, and adds the bias.
class Convolution final : public FilterBank {
 public:
  explicit Convolution(const Params& layer) : FilterBank(layer, Direction::kFineToCoarse) {}
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<Convolution>("Convolution");
  // Two forks' names for depthwise convolution. The second leaves the groups unsaid.
  registry.Add<Convolution>("DepthwiseConvolution");
  registry.Add<Convolution>("ConvolutionDepthwise");
}

}  // namespace infer::layers::convolution
