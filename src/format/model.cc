#include "src/format/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/limits.hpp"
#include "src/format/caffemodel.hpp"
#include "src/format/hdf5.hpp"
#include "src/format/prototxt.hpp"
#include "src/format/upgrade.hpp"
#include "src/format/wrong_file.hpp"

namespace infer::format {
namespace {

using internal::ParamsBlock;
using internal::ParamsField;

enum class Phase { kTrain, kTest };
enum class ShareMode { kStrict, kPermissive };

Phase PhaseOf(const Params& block, Phase fallback = Phase::kTest) {
  return block.choice("phase", {"TRAIN", "TEST"}, fallback);
}

/// The level and stages that `include` and `exclude` rules are held against.
struct State {
  int level;
  std::set<std::string> stages;
  Phase phase = Phase::kTest;

  bool Meets(const Params& rule) const {
    const auto is_on = [&](const std::string& stage) { return stages.contains(stage); };
    const bool conditions[] = {PhaseOf(rule, phase) == phase, level >= rule.get("min_level", level),
                               level <= rule.get("max_level", level),
                               std::ranges::all_of(rule.list<std::string>("stage"), is_on),
                               std::ranges::none_of(rule.list<std::string>("not_stage"), is_on)};
    rule.RejectUnread();
    return std::ranges::all_of(conditions, std::identity());
  }

  bool Includes(const Params& layer) const {
    const auto met = [this](const Params& rule) { return Meets(rule); };
    const std::vector<Params> include = layer.blocks("include");
    const std::vector<Params> exclude = layer.blocks("exclude");
    if (include.empty()) return std::ranges::none_of(exclude, met);
    if (!exclude.empty()) layer.Fail("exclude", R"("include" and "exclude" cannot be combined)");
    return std::ranges::any_of(include, met);
  }
};

WeightSpec ReadWeightSpec(const Params& param) {
  param.Ignore({"decay_mult"});
  const auto mode = param.choice("share_mode", {"STRICT", "PERMISSIVE"}, ShareMode::kStrict);
  return {.share_name = param.get<std::string>("name", ""),
          .permissive = mode == ShareMode::kPermissive,
          .frozen = param.get("lr_mult", 1.0F) == 0};
}

void CheckNames(const Params& layer) {
  for (const char* field : {"name", "type", "bottom", "top"}) {
    for (const std::string& name : layer.list<std::string>(field)) {
      if (name.size() <= limits::kNameBytes) continue;
      layer.Fail(field, fmt::format(R"(the {} "{}..." exceeds the limit of {} bytes)", field,
                                    name.substr(0, 40), limits::kNameBytes));
    }
  }
}

LayerSpec ReadLayerSpec(const std::shared_ptr<ParamsBlock>& block) {
  const Params unnamed = internal::ViewOf(block);
  CheckNames(unnamed);
  LayerSpec spec{.name = unnamed.get<std::string>("name", ""),
                 .type = unnamed.require<std::string>("type")};
  spec.block = block->Copy(fmt::format(R"(layer "{}" ({}))", spec.name, spec.type));
  spec.location = spec.block->Location(block->line);

  const Params layer = internal::ViewOf(spec.block);
  spec.bottoms = layer.list<std::string>("bottom");
  spec.tops = layer.list<std::string>("top");
  for (const Params& param : layer.blocks("param")) spec.weights.push_back(ReadWeightSpec(param));
  spec.loss_weights = layer.list<float>("loss_weight");
  PhaseOf(layer);  // Checked here; the layers that it changes read it again.
  layer.Ignore({"include", "exclude", "propagate_down"});
  return spec;
}

/// Some files name an input in the `input` field, with no shape, and have a layer for it too.
void DropRepeatedInputs(std::vector<LayerSpec>& layers) {
  if (layers.empty() || layers[0].type != "Input") return;
  if (layers[0].NewParams().block("input_param").has("shape")) return;
  std::set<std::string> sources;
  for (const LayerSpec& layer : std::span(layers).subspan(1)) {
    if (layer.bottoms.empty()) sources.insert(layer.tops.begin(), layer.tops.end());
  }
  const auto repeated = [&](const std::string& top) { return sources.contains(top); };
  if (std::erase_if(layers[0].tops, repeated) > 0 && layers[0].tops.empty())
    layers.erase(layers.begin());
}

void ReadLayers(const ParamsBlock& file, const State& state, Model& model) {
  const State training{state.level, state.stages, Phase::kTrain};
  for (const ParamsField& field : file.fields) {
    if (field.name != "layer") continue;
    const Params layer = internal::ViewOf(field.block);
    if (state.Includes(layer)) {
      model.layers.push_back(ReadLayerSpec(field.block));
    } else if (layer.has("type")) {
      model.excluded.push_back({ReadLayerSpec(field.block), training.Includes(layer)});
    }
  }
  DropRepeatedInputs(model.layers);
}

void RejectSolver(const Params& file) {
  if (file.has("layer") || file.has("layers")) return;
  if (!file.has("base_lr") && !file.has("net") && !file.has("train_net")) return;
  const auto net = file.get<std::string>("net", file.get<std::string>("train_net", ""));
  throw Error(fmt::format("this is a solver, not a network{}",
                          net.empty() ? "" : fmt::format(R"(; its network is "{}")", net)));
}

Model ReadModel(std::string_view bytes, const std::string& origin, std::optional<int> level,
                const std::vector<std::string>& stages) {
  RejectFailedDownload(bytes);
  RejectOtherFormats(bytes);
  if (IsCaffemodel(bytes) || IsHdf5(bytes)) {
    throw Error("this is a caffemodel, not a prototxt. Are the model and the weights swapped?");
  }
  const std::shared_ptr<ParamsBlock> tree = ParsePrototxt(bytes, origin);
  const Params file = internal::ViewOf(tree);
  RejectSolver(file);
  Upgrade(tree);

  Model model{.origin = origin, .name = file.get<std::string>("name", "")};
  const Params state_block = file.block("state");
  State state{level.value_or(state_block.get("level", 0)), {stages.begin(), stages.end()}};
  for (const std::string& stage : state_block.list<std::string>("stage"))
    state.stages.insert(stage);
  state_block.Ignore({"phase"});
  if (const std::size_t layers = file.blocks("layer").size(); layers > limits::kLayers)
    throw Error(fmt::format("its {} layers exceed the limit of {}", layers, limits::kLayers));
  ReadLayers(*tree, state, model);
  std::erase_if(tree->fields, [](const ParamsField& field) { return field.name == "layer"; });
  file.Ignore({"force_backward", "debug_info", "engine"});
  // NVCaffe's, Intel's, TI's, and those for saving memory in Cysu's and Yuanjun Xiong's forks.
  file.Ignore({"default_forward_type", "default_backward_type", "default_forward_math",
               "default_backward_math", "global_grad_scale", "global_grad_scale_adaptive",
               "default_conv_algos_override", "default_cudnn_math_override", "eltwise_mem_sharing",
               "reduce_buckets"});
  file.Ignore({"bn_stats_batch_size", "multinode"});
  file.Ignore({"quantize", "net_quantization_param"});
  file.Ignore({"richness", "mem_param"});
  model.fields = tree;
  if (model.layers.empty()) throw Error("the model has no layers");
  return model;
}

}  // namespace

bool LayerSpec::HasTop(std::string_view blob) const {
  return std::ranges::find(tops, blob) != tops.end();
}

Params LayerSpec::NewParams() const { return internal::ViewOf(block->Copy(block->subject)); }

Model ParseModel(std::string_view bytes, const std::string& origin, std::optional<int> level,
                 const std::vector<std::string>& stages) {
  return internal::At(origin, [&] { return ReadModel(bytes, origin, level, stages); });
}

void IgnoreHarmlessFields(const Params& layer) {
  constexpr std::string_view kCaffeBlocks[] = {"accuracy_param",
                                               "argmax_param",
                                               "batch_norm_param",
                                               "bias_param",
                                               "clip_param",
                                               "concat_param",
                                               "contrastive_loss_param",
                                               "convolution_param",
                                               "crop_param",
                                               "data_param",
                                               "dropout_param",
                                               "dummy_data_param",
                                               "eltwise_param",
                                               "elu_param",
                                               "embed_param",
                                               "exp_param",
                                               "flatten_param",
                                               "hdf5_data_param",
                                               "hdf5_output_param",
                                               "hinge_loss_param",
                                               "image_data_param",
                                               "infogain_loss_param",
                                               "inner_product_param",
                                               "input_param",
                                               "log_param",
                                               "loss_param",
                                               "lrn_param",
                                               "memory_data_param",
                                               "mvn_param",
                                               "parameter_param",
                                               "pooling_param",
                                               "power_param",
                                               "prelu_param",
                                               "python_param",
                                               "recurrent_param",
                                               "reduction_param",
                                               "relu_param",
                                               "reshape_param",
                                               "scale_param",
                                               "sigmoid_param",
                                               "slice_param",
                                               "softmax_param",
                                               "spp_param",
                                               "swish_param",
                                               "tanh_param",
                                               "threshold_param",
                                               "tile_param",
                                               "transform_param",
                                               "window_data_param"};
  const ParamsBlock& block = internal::BlockOf(layer);
  layer.Ignore({"engine", "forward_type", "backward_type", "forward_math", "backward_math",
                "cudnn_math_override", "quantization_param"});
  for (const ParamsField& field : block.fields) {
    if (field.block)
      internal::ViewOf(field.block)
          .Ignore(
              {"engine", "cudnn_convolution_algo_seeker", "conv_algos_override", "conv_algorithm"});
    if (!field.taken && std::ranges::find(kCaffeBlocks, field.name) != std::end(kCaffeBlocks)) {
      layer.Ignore({field.name});
    }
  }
}

}  // namespace infer::format
