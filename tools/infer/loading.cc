#include "tools/infer/loading.hpp"

#include "tools/common/output.hpp"
#include "tools/infer/resnet.hpp"

namespace infer::tool {

std::optional<std::pair<std::string, std::string>> ParseAssignment(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0 || equals + 1 == text.size()) {
    return std::nullopt;
  }
  return std::pair{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

Net LoadNet(const Flags& flags) {
  Net net = flags.model.empty()     ? Net::FromMemory(ResNetPrototxt(), {}, flags.net)
            : flags.weights.empty() ? Net(flags.model, flags.net)
                                    : Net(flags.model, flags.weights, flags.net);
  for (const std::string& warning : net.warnings()) cli::Say("infer", "warning: " + warning);
  return net;
}

}  // namespace infer::tool
