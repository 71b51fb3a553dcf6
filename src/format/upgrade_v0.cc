// V0, Caffe's first syntax: `layers { layer { all parameters } bottom: ... top: ... }`.

#include <algorithm>
#include <map>
#include <string_view>

#include "infer/params.hpp"
#include "src/format/upgrade.hpp"

namespace infer::format {
namespace {

using internal::ParamsBlock;
using internal::ParamsField;

struct V0Type {
  std::string_view name;
  std::string_view v1_name;
  std::string_view block{};  // Where its parameters go.
};

/// Those whose V1 name is not just their own in capitals, or that have parameters.
constexpr V0Type kV0Types[] = {{"conv", "CONVOLUTION", "convolution_param"},
                               {"pool", "POOLING", "pooling_param"},
                               {"innerproduct", "INNER_PRODUCT", "inner_product_param"},
                               {"lrn", "LRN", "lrn_param"},
                               {"dropout", "DROPOUT", "dropout_param"},
                               {"concat", "CONCAT", "concat_param"},
                               {"im2col", "IM2COL", "convolution_param"},
                               {"data", "DATA", "data_param"},
                               {"images", "IMAGE_DATA", "image_data_param"},
                               {"hdf5_data", "HDF5_DATA", "hdf5_data_param"},
                               {"window_data", "WINDOW_DATA", "window_data_param"},
                               {"infogain_loss", "INFOGAIN_LOSS", "infogain_loss_param"},
                               {"softmax_loss", "SOFTMAX_LOSS"}};

constexpr std::pair<std::string_view, std::string_view> kRenamedFields[] = {
    {"kernelsize", "kernel_size"},
    {"biasterm", "bias_term"},
    {"batchsize", "batch_size"},
    {"cropsize", "crop_size"},
    {"meanfile", "mean_file"}};

std::shared_ptr<ParamsBlock> InnerOf(const ParamsField& layers) {
  if (layers.name != "layers" || !layers.block) return nullptr;
  const auto inner = std::ranges::find(layers.block->fields, "layer", &ParamsField::name);
  return inner != layers.block->fields.end() ? inner->block : nullptr;
}

/// Padding was a layer of its own. Moves each one's `pad` into the layers that read its top.
void MergePadding(ParamsBlock& file) {
  struct Padded {
    std::string source;
    ParamsField pad;
  };
  std::map<std::string, Padded> padded;
  const auto is_padding = [](const ParamsField& layers) {
    const auto inner = InnerOf(layers);
    return inner && internal::ViewOf(inner->Copy("")).get<std::string>("type", "") == "padding";
  };
  for (const ParamsField& layers : file.fields) {
    const auto inner = InnerOf(layers);
    if (!inner) continue;
    if (is_padding(layers)) {
      const Params outer = internal::ViewOf(layers.block);
      const ParamsField pad{.name = "pad",
                            .line = layers.line,
                            .value = std::to_string(internal::ViewOf(inner).get("pad", 0))};
      padded.insert_or_assign(outer.require<std::string>("top"),
                              Padded{outer.require<std::string>("bottom"), pad});
      continue;
    }
    for (ParamsField& field : layers.block->fields) {
      const auto found = padded.find(field.value);
      if (field.name != "bottom" || found == padded.end()) continue;
      field.value = found->second.source;
      inner->fields.push_back(found->second.pad);
    }
  }
  std::erase_if(file.fields, is_padding);
}

void UpgradeLayer(ParamsBlock& layer, const std::shared_ptr<ParamsBlock>& inner) {
  const auto name = internal::ViewOf(inner).require<std::string>("type");
  const auto* known = std::ranges::find(kV0Types, name, &V0Type::name);
  const V0Type type = known != std::end(kV0Types) ? *known : V0Type{name, name};
  ParamsField params = NewBlock(std::string(type.block), inner->line, layer);
  std::erase_if(layer.fields, [](const ParamsField& field) { return field.name == "layer"; });
  for (ParamsField field : inner->fields) {
    for (const auto& [old_name, new_name] : kRenamedFields) {
      if (field.name == old_name) field.name = new_name;
    }
    if (field.name == "type") field.value = type.v1_name;
    const bool general = field.name == "name" || field.name == "type" || field.name == "blobs_lr" ||
                         field.name == "weight_decay";
    (general || type.block.empty() ? layer : *params.block).fields.push_back(std::move(field));
  }
  if (!type.block.empty()) layer.fields.push_back(std::move(params));
}

}  // namespace

void UpgradeV0ToV1(ParamsBlock& file) {
  MergePadding(file);
  for (const ParamsField& layers : file.fields) {
    if (const auto inner = InnerOf(layers)) UpgradeLayer(*layers.block, inner);
  }
}

}  // namespace infer::format
