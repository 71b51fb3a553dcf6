#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <string>

#include "infer/calibrator.hpp"
#include "infer/error.hpp"
#include "src/core/shape.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/blob_files.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/loading.hpp"

namespace infer::tool {
namespace {

/// How many runs of that shape the samples make. Only their first axis may differ from it.
int RunsIn(const std::string& name, const Blob& samples, const Shape& run) {
  Shape first = samples.shape();
  if (!first.empty() && !run.empty()) first[0] = run[0];
  if (first.empty() || first != run || samples.count() == 0 || run[0] < 1 ||
      samples.shape(0) % run[0] != 0) {
    throw Error(
        fmt::format(R"(the samples for "{}" are {}, which is no whole number of runs of {})", name,
                    internal::Dimensions(samples.shape()), internal::Dimensions(run)));
  }
  return samples.shape(0) / run[0];
}

}  // namespace

void Calibrate(Flags flags) {
  for (const std::filesystem::path& source : {flags.model, flags.weights})
    cli::RefuseToReplace(source, flags.output_file, "-output");
  for (const std::string& input : flags.inputs)
    cli::RefuseToReplace(ParseBlobFile(input).file, flags.output_file, "-output");

  const std::map<std::string, Blob> inputs = ReadInputs(flags);
  int runs = 0;
  for (const auto& [name, samples] : inputs) {
    Shape one = samples.shape();
    if (!one.empty()) one[0] = 1;
    const int own =
        RunsIn(name, samples, flags.net.input_shapes.try_emplace(name, one).first->second);
    if (runs != 0 && own != runs)
      throw Error(fmt::format(R"("{}" has samples for {} runs, but "{}" for {})", name, own,
                              inputs.begin()->first, runs));
    runs = own;
  }
  Net net = LoadNet(flags);
  for (const std::string& name : net.input_names()) {
    if (!inputs.contains(name))
      cli::Say("infer", fmt::format(R"(no -input for "{}", so it is all zeros)", name));
  }

  Calibrator calibrator(net);
  for (std::size_t run = 0; std::cmp_less(run, runs); ++run) {
    for (const auto& [name, samples] : inputs) {
      Blob& input = *net.blob_by_name(name);
      input.Reshape(flags.net.input_shapes.at(name));
      std::ranges::copy(samples.cpu_span().subspan(run * input.count(), input.count()),
                        input.mutable_cpu_data());
    }
    calibrator.Add(net);
  }
  std::cout << calibrator.Save(flags.output_file, flags.max_error).Describe() << '\n';
}

}  // namespace infer::tool
