#include "infer/net.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/thread_pool.hpp"
#include "src/format/file.hpp"
#include "src/net/engine.hpp"
#include "src/net/load.hpp"
#include "src/net/run/pixels.hpp"
#include "src/net/weights/weight_files.hpp"

namespace infer {
namespace {

format::Model Parse(std::string_view prototxt, const std::string& origin,
                    const NetOptions& options) {
  return format::ParseModel(prototxt, origin, options.level, options.stages);
}

format::Model Read(const std::filesystem::path& model, const NetOptions& options) {
  return Parse(format::ReadPrototxt(model).bytes(), model.string(), options);
}

internal::WeightFile InMemory(std::span<const std::byte> weights) {
  return {{reinterpret_cast<const char*>(weights.data()), weights.size()}, "<caffemodel>"};
}

/// The prototxt has been read first, since its errors tell if the two files are swapped.
Net WithWeights(format::Model model, const std::filesystem::path& weights,
                const NetOptions& options) {
  const internal::WeightFile file(weights);
  return internal::NewNet(std::move(model), options, &file);
}

/// `advice` is given if none of `names` is close to `name`.
[[noreturn]] void FailUnknown(const internal::Engine& engine, std::string_view kind,
                              std::string_view name, const std::vector<std::string>& names,
                              const std::string& advice = {}) {
  const std::string hint = internal::DidYouMean(name, names);
  throw Error(fmt::format(R"({} has no {} "{}"{})", engine.model->origin, kind, name,
                          hint.empty() ? advice : hint));
}

const internal::Node& NodeAt(const internal::Engine& engine, std::size_t layer) {
  const auto& nodes = engine.wiring.nodes;
  if (layer < nodes.size()) return nodes[layer];
  throw Error(fmt::format("{} has no layer {}: it has {} layers", engine.model->origin, layer,
                          nodes.size()));
}

}  // namespace

std::string RunReport::Describe() const {
  const std::size_t layers = layers_on_gpu.size() + layers_on_cpu.size();
  if (!device.is_gpu()) return fmt::format("ran {} layers on the CPU", layers);
  const std::string text =
      fmt::format("ran {} of {} layers on {}", layers_on_gpu.size(), layers, device_description);
  return layers_on_cpu.empty() ? text
                               : text + "; on the CPU: " + internal::QuotedList(layers_on_cpu, 10);
}

Net::Net(const std::filesystem::path& model, const NetOptions& options)
    : Net(internal::NewNet(Read(model, options), options)) {}

Net::Net(const std::filesystem::path& model, const std::filesystem::path& weights,
         const NetOptions& options)
    : Net(WithWeights(Read(model, options), weights, options)) {}

Net Net::FromMemory(std::string_view model, std::span<const std::byte> weights,
                    const NetOptions& options) {
  format::Model parsed = Parse(model, "<prototxt>", options);
  if (weights.empty()) return internal::NewNet(std::move(parsed), options);
  const internal::WeightFile file = InMemory(weights);
  return internal::NewNet(std::move(parsed), options, &file);
}

Net::Net(std::unique_ptr<internal::Engine> engine) : engine_(std::move(engine)) {}
Net::Net(Net&& other) noexcept = default;
Net& Net::operator=(Net&& other) noexcept = default;
Net::~Net() = default;

void Net::CopyTrainedLayersFrom(const std::filesystem::path& weights) {
  internal::WeightFile(weights).LoadInto(engine_->weights, engine_->runtime.pool());
}

void Net::CopyTrainedLayersFrom(std::span<const std::byte> weights) {
  InMemory(weights).LoadInto(engine_->weights, engine_->runtime.pool());
}

void Net::ShareTrainedLayersWith(const Net& source) {
  if (&source != this) internal::ShareWeights(source, *this);
}

std::vector<std::string> Net::layers_without_weights() const {
  return engine_->weights.Missing(0, layers().size());
}

void Net::SaveWeights(const std::filesystem::path& file) const {
  internal::SaveWeights(engine_->weights, name(), file);
}

Net Net::Clone() const { return internal::CloneNet(*this, engine_->runtime.options()); }

void Net::Reshape() { engine_->runner.Reshape(); }

void Net::Prepare() { engine_->runner.Prepare(); }

void Net::SetInputPixels(const Pixels& pixels, std::size_t input) {
  const std::string& origin = engine_->model->origin;
  const std::vector<std::string>& names = input_names();
  if (input >= names.size()) {
    throw Error(fmt::format("{} has no input {}: its inputs are {}", origin, input,
                            internal::QuotedList(names)));
  }
  engine_->runtime.Select();
  const internal::BlobMemory& memory = *engine_->wiring.first_by_name.at(names[input])->memory;
  internal::At(fmt::format(R"({}: input "{}")", origin, names[input]), [&] {
    const plan::PixelBatch batch = internal::CheckPixels(pixels, memory.blob());
    if (memory.blob().count() == 0) return;
    engine_->runtime.backend()->WritePixels(batch, memory.storage());
    engine_->runner.blobs().pins(memory).Fill(memory.storage());
  });
}

const std::vector<Blob*>& Net::Forward() {
  engine_->runner.Forward({});
  return output_blobs();
}

bool Net::ForwardUnlessCancelled(const std::function<bool()>& cancelled) {
  return engine_->runner.Forward({cancelled ? &cancelled : nullptr});
}

void Net::ForwardFromTo(int start, int end) { engine_->runner.ForwardFromTo(start, end, {}); }

bool Net::ForwardUnlessCancelled(const std::function<bool()>& cancelled, int start, int end) {
  return engine_->runner.ForwardFromTo(start, end, {cancelled ? &cancelled : nullptr});
}

StepTimes Net::ForwardTimed() {
  StepTimes times;
  engine_->runner.Forward({}, &times);
  return times;
}

PlanSummary Net::SummarizePlan() {
  PlanSummary summary{.instruction_set = std::string(cpu::Name(engine_->runtime.hardware().isa)),
                      .parameters = engine_->weights.parameter_count()};
  engine_->runner.Summarize(summary);
  for (const internal::BlobMemory& memory : engine_->wiring.memories)
    summary.blob_bytes += sizeof(float) * memory.blob().count();
  return summary;
}

float Net::loss() const { return engine_->runner.Loss(); }

const std::vector<Blob*>& Net::input_blobs() const { return engine_->wiring.inputs.blobs; }
const std::vector<std::string>& Net::input_names() const { return engine_->wiring.inputs.names; }
const std::vector<Blob*>& Net::output_blobs() const { return engine_->wiring.outputs.blobs; }
const std::vector<std::string>& Net::output_names() const { return engine_->wiring.outputs.names; }
const std::vector<std::string>& Net::blob_names() const { return engine_->wiring.names; }

Params Net::input_transform(std::size_t input) const {
  for (const internal::Node& node : engine_->wiring.nodes) {
    if (!node.is_input()) continue;
    if (input < node.tops().size()) return node.spec().NewParams().block("transform_param");
    input -= node.tops().size();
  }
  return {};
}

bool Net::has_blob(std::string_view name) const {
  return engine_->wiring.first_by_name.contains(name);
}

Blob* Net::blob_by_name(std::string_view name) const {
  if (!has_blob(name)) {
    FailUnknown(*engine_, "blob", name, blob_names(),
                "; its outputs are " + internal::QuotedList(output_names()));
  }
  return &engine_->wiring.first_by_name.find(name)->second->blob;
}

const std::vector<Layer*>& Net::layers() const { return engine_->wiring.layers; }

bool Net::has_layer(std::string_view name) const {
  return std::ranges::find(layers(), name, &Layer::name) != layers().end();
}

Layer* Net::layer_by_name(std::string_view name) const {
  const auto found = std::ranges::find(layers(), name, &Layer::name);
  if (found != layers().end()) return *found;
  std::vector<std::string> names(layers().size());
  std::ranges::transform(layers(), names.begin(), &Layer::name);
  FailUnknown(*engine_, "layer", name, names);
}

Tops Net::tops(std::size_t layer) const { return NodeAt(*engine_, layer).top_blobs(); }

Params Net::layer_params(std::size_t layer) const {
  return NodeAt(*engine_, layer).spec().NewParams();
}

const std::string& Net::name() const { return engine_->model->name; }
const std::string& Net::fork() const { return engine_->runtime.options().fork; }
const std::vector<std::string>& Net::warnings() const { return engine_->warnings; }
Device Net::device() const { return engine_->runtime.device(); }
RunReport Net::report() const { return engine_->runner.Report(); }
int Net::threads() const { return engine_->runtime.pool().threads(); }
void Net::set_threads(int threads) { engine_->runtime.set_threads(threads); }

}  // namespace infer
