#include "layers/common/filter_bank.hpp"

namespace infer::layers::deconvolution {
namespace {

/// The transpose of Convolution: each input pixel adds its filter, scaled, to the output.
class Deconvolution final : public FilterBank {
 public:
  explicit Deconvolution(const Params& layer) : FilterBank(layer, Direction::kCoarseToFine) {}
};

}  // namespace

void Register(Registry& registry) { registry.Add<Deconvolution>("Deconvolution"); }

}  // namespace infer::layers::deconvolution
