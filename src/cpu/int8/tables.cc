#include "src/cpu/int8/tables.hpp"

namespace infer::cpu {

RequantizationTables::RequantizationTables(const std::vector<Channel>& channels,
                                           const plan::Activation& activation,
                                           const plan::Encoding* residual,
                                           const plan::Encoding* output)
    : slopes_(activation.slopes),
      residual_in_bytes_(residual != nullptr),
      in_bytes_(output != nullptr) {
  for (std::size_t c = 0; c < channels.size(); ++c) {
    auto [scale, bias, residual_scale] = channels[c];
    if (residual != nullptr) {
      residual_scale *= residual->step[c];
      bias -= residual_scale * residual->zero[c];
    }
    const double step = output != nullptr ? output->step[c] : 1;
    zero_.push_back(output != nullptr ? output->zero[c] : 0);
    scale_.push_back(static_cast<float>(scale / step));
    bias_.push_back(static_cast<float>(bias / step + (slopes_.empty() ? zero_.back() : 0)));
    residual_scale_.push_back(static_cast<float>(residual_scale / step));
  }
  constexpr std::size_t kPadding = 64;  // The widest panel.
  for (std::vector<float>* table : {&scale_, &bias_, &residual_scale_, &slopes_, &zero_}) {
    if (!table->empty()) table->resize(channels.size() + kPadding);
  }
}

}  // namespace infer::cpu
