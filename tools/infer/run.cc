#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/loading.hpp"

namespace infer::tool {
namespace {

/// The net, with each input in its file's shape and filled from it.
Net LoadWithInputs(Flags flags) {
  std::map<std::string, Blob> inputs;
  for (const std::string& flag : flags.inputs) {
    if (const auto input = ParseAssignment(flag)) {
      const auto& [name, file] = *input;
      if (inputs.contains(name)) throw Error(fmt::format(R"(-input gives "{}" twice)", name));
      ReadNpy(file, inputs[name]);
      flags.net.input_shapes[name] = inputs[name].shape();
    }
  }
  Net net = LoadNet(flags);
  for (const std::string& name : net.input_names()) {
    if (!inputs.contains(name)) {
      cli::Say("infer", fmt::format(R"(no -input for "{}", so it is all zeros)", name));
      continue;
    }
    Blob& input = *net.blob_by_name(name);
    if (input.shape() != inputs[name].shape())
      throw Error(fmt::format(R"("{}" must have the batch size of the first input)", name));
    std::ranges::copy(inputs[name].cpu_span(), input.mutable_cpu_data());
  }
  return net;
}

/// What Caffe would hold under `name` after a Forward, even if layers run in place on an input.
Blob& ResultNamed(const Net& net, const std::string& name) {
  Blob* result = net.blob_by_name(name);
  for (std::size_t layer = 0; layer < net.layers().size(); ++layer) {
    const std::vector<std::string>& names = net.layers()[layer]->top_names();
    if (const auto top = std::ranges::find(names, name); top != names.end())
      result = net.tops(layer)[top - names.begin()];
  }
  return *result;
}

}  // namespace

void Run(const Flags& flags) {
  Net net = LoadWithInputs(flags);
  std::vector<std::pair<const Blob*, std::string>> results;
  for (const std::string& flag : flags.outputs) {
    if (const auto output = ParseAssignment(flag)) {
      const Blob& blob = ResultNamed(net, output->first);
      blob.cpu_data();  // Requested before the Forward, so that it need not be computed twice.
      results.emplace_back(&blob, output->second);
    }
  }
  net.Forward();
  cli::SayWhereItRan("infer", net, flags.net);
  for (const auto& [blob, file] : results) WriteNpy(file, *blob);
}

}  // namespace infer::tool
