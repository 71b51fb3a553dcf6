#include "tools/infer/side.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <string_view>
#include <system_error>
#include <utility>

#include "infer/io.hpp"
#include "src/core/precision.hpp"
#include "tools/infer/blob_files.hpp"

namespace infer::tool {
namespace {

/// Takes gpu, gpu:N, either with a precision after a further colon, or just a precision.
bool ParseGpu(std::string_view text, NetOptions& options) {
  int ordinal = 0;
  if (text.starts_with("gpu")) {
    text.remove_prefix(3);
    if (text.starts_with(':')) {
      const auto [rest, error] =
          std::from_chars(&text.front() + 1, std::to_address(text.end()), ordinal);
      if (error == std::errc()) text.remove_prefix(rest - &text.front());
    }
    if (ordinal < 0 || (!text.empty() && !text.starts_with(':'))) return false;
    text = text.empty() ? "fp32" : text.substr(1);
  }
  const std::optional<Precision> precision = internal::PrecisionNamed(std::string(text));
  if (!precision) return false;
  options.device = Device::Gpu(ordinal);
  options.precision = *precision;
  return true;
}

}  // namespace

Side::Side(std::string name, NetOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  options_.device = Device::Cpu();
  options_.reference = name_ == "plain";
  if (name_ == "int8") {
    options_.precision = Precision::kInt8;
    return;
  }
  options_.calibration.clear();
  if (name_ == "plain" || name_ == "plan" || ParseGpu(name_, options_)) return;
  std::error_code ignored;
  is_folder_ = std::filesystem::is_directory(name_, ignored);
  if (!is_folder_)
    throw CLI::ValidationError(
        "a side is plan, plain, gpu[:N], fp32, tf32, fp16, int8 or a folder, not " + name_);
}

double Side::tolerance() const {
  if (options_.precision == Precision::kInt8) return 0.2;
  return options_.precision == Precision::kFp32 ? 1e-4 : 2e-2;
}

void Side::Run(const Flags& flags, const Net& source) {
  if (is_folder_) return;
  options_.fork = source.fork();
  options_.input_shapes = flags.net.input_shapes;
  Net& net = net_.emplace(flags.model, options_);
  net.ShareTrainedLayersWith(source);
  for (std::size_t i = 0; i < net.input_blobs().size(); ++i) {
    net.input_blobs()[i]->ReshapeLike(*source.input_blobs()[i]);
    std::ranges::copy(source.input_blobs()[i]->cpu_span(),
                      net.input_blobs()[i]->mutable_cpu_data());
  }
  // Inner blobs are read afterwards, so that the outputs are those of an ordinary Forward.
  net.Forward();
  cli::SayWhereItRan("infer", net, options_);
  for (const Result& result : ResultsOf(net)) results_[result.name] = result.blob;
}

const Blob* Side::Find(const std::string& blob) {
  if (!is_folder_) return results_.at(blob);
  const std::optional<std::filesystem::path> file = FindBlobFile(name_, blob);
  if (!file) return nullptr;
  ReadNpy(*file, read_);
  return &read_;
}

}  // namespace infer::tool
