#include "tools/infer/loading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/blob_files.hpp"
#include "tools/infer/resnet.hpp"

namespace infer::tool {

namespace {

/// The first input, or the first that needs a shape.
std::string FirstInput(const Flags& flags) {
  try {
    const Net net(flags.model, flags.net);
    if (net.input_names().empty()) throw Error(flags.model.string() + " has no input");
    return net.input_names()[0];
  } catch (const UnsizedInputError& error) {
    return error.input();
  }
}

}  // namespace

Net LoadNet(const Flags& flags) {
  Net net = flags.model.empty()     ? Net::FromMemory(ResNetPrototxt(), {}, flags.net)
            : flags.weights.empty() ? Net(flags.model, flags.net)
                                    : Net(flags.model, flags.weights, flags.net);
  for (const std::string& warning : net.warnings()) cli::Say("infer", "warning: " + warning);
  const auto is_unnamed = [](const std::string& flag) { return ParseBlobFile(flag).blob.empty(); };
  if (std::ranges::any_of(flags.inputs, is_unnamed)) RequireOnlyOne("input", net.input_names());
  return net;
}

std::map<std::string, Blob> ReadInputs(const Flags& flags) {
  std::map<std::string, Blob> inputs;
  for (const std::string& flag : flags.inputs) {
    auto [name, file] = ParseBlobFile(flag);
    if (name.empty()) name = FirstInput(flags);
    if (inputs.contains(name)) throw Error(fmt::format(R"(-input gives "{}" twice)", name));
    ReadNpy(file, inputs[name]);
  }
  return inputs;
}

Net LoadWithInputs(Flags& flags, std::vector<std::string>& unfilled) {
  std::map<std::string, Blob> inputs = ReadInputs(flags);
  for (const auto& [name, input] : inputs) flags.net.input_shapes[name] = input.shape();
  Net net = LoadNet(flags);
  for (const std::string& name : net.input_names()) {
    if (!inputs.contains(name)) {
      unfilled.push_back(name);
      continue;
    }
    Blob& input = *net.blob_by_name(name);
    if (input.shape() != inputs[name].shape())
      throw Error(fmt::format(R"("{}" must have the batch size of the first input)", name));
    std::ranges::copy(inputs[name].cpu_span(), input.mutable_cpu_data());
  }
  return net;
}

}  // namespace infer::tool
