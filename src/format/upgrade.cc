#include "src/format/upgrade.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <string_view>
#include <utility>

#include "infer/params.hpp"

namespace infer::format {
namespace {

using internal::ParamsBlock;
using internal::ParamsField;

/// V1's layer types by their current names, in the order of V1's enum.
constexpr std::string_view kV1Types[] = {"",  // NONE
                                         "Accuracy",
                                         "BNLL",
                                         "Concat",
                                         "Convolution",
                                         "Data",
                                         "Dropout",
                                         "EuclideanLoss",
                                         "Flatten",
                                         "HDF5Data",
                                         "HDF5Output",
                                         "Im2col",
                                         "ImageData",
                                         "InfogainLoss",
                                         "InnerProduct",
                                         "LRN",
                                         "MultinomialLogisticLoss",
                                         "Pooling",
                                         "ReLU",
                                         "Sigmoid",
                                         "Softmax",
                                         "SoftmaxWithLoss",
                                         "Split",
                                         "TanH",
                                         "WindowData",
                                         "Eltwise",
                                         "Power",
                                         "SigmoidCrossEntropyLoss",
                                         "HingeLoss",
                                         "MemoryData",
                                         "ArgMax",
                                         "Threshold",
                                         "DummyData",
                                         "Slice",
                                         "MVN",
                                         "AbsVal",
                                         "Silence",
                                         "ContrastiveLoss",
                                         "Exp",
                                         "Deconvolution"};

std::string Squashed(std::string_view name) {
  std::string squashed;
  for (const unsigned char c : name) {
    if (c != '_') squashed += static_cast<char>(std::toupper(c));
  }
  return squashed;
}

/// INNER_PRODUCT, or its number 14, is "InnerProduct". A fork's type keeps its name.
std::string CurrentType(const std::string& v1) {
  if (v1 == "SOFTMAX_LOSS") return "SoftmaxWithLoss";
  for (std::size_t i = 1; i < std::size(kV1Types); ++i) {
    if (Squashed(v1) == Squashed(kV1Types[i]) || v1 == std::to_string(i)) {
      return std::string(kV1Types[i]);
    }
  }
  return v1;
}

/// Removes the fields called `name` and returns them, called `new_name`.
std::vector<ParamsField> Extract(ParamsBlock& block, std::string_view name,
                                 std::string_view new_name) {
  const auto wanted = [&](const ParamsField& field) { return field.name == name; };
  std::vector<ParamsField> extracted;
  std::ranges::copy_if(block.fields, std::back_inserter(extracted), wanted);
  std::erase_if(block.fields, wanted);
  for (ParamsField& field : extracted) field.name = new_name;
  return extracted;
}

void UpgradeV1Layer(const std::shared_ptr<ParamsBlock>& layer) {
  for (ParamsField& field : layer->fields) {
    if (field.name != "type" || field.block) continue;
    field.value = CurrentType(field.value);
    field.quoted = true;
  }
  // V1 has one list for each property of the weights; now there is one block for each weight.
  constexpr std::pair<std::string_view, std::string_view> kProperties[] = {
      {"param", "name"},
      {"blob_share_mode", "share_mode"},
      {"blobs_lr", "lr_mult"},
      {"weight_decay", "decay_mult"}};
  std::vector<ParamsField> params;
  for (const auto& [old_name, new_name] : kProperties) {
    std::size_t i = 0;
    for (ParamsField& value : Extract(*layer, old_name, new_name)) {
      if (i == params.size()) params.push_back(NewBlock("param", value.line, *layer));
      params[i++].block->fields.push_back(std::move(value));
    }
  }
  layer->fields.insert(layer->fields.end(), params.begin(), params.end());
}

/// Data layers once had these fields in their own blocks. Any other type may mean something else.
void UpgradeTransform(ParamsBlock& layer) {
  constexpr std::string_view kDataLayers[] = {"AnnotatedData", "Data",      "DenseImageData",
                                              "HDF5Data",      "ImageData", "ImageSegData",
                                              "MemoryData",    "WindowData"};
  const auto type = std::ranges::find(layer.fields, "type", &ParamsField::name);
  if (type == layer.fields.end() || std::ranges::count(kDataLayers, type->value) == 0) return;
  std::vector<ParamsField> moved;
  for (const ParamsField& source : layer.fields) {
    if (!source.block || !source.name.ends_with("data_param")) continue;
    for (const char* name : {"scale", "mean_file", "crop_size", "mirror"}) {
      std::ranges::move(Extract(*source.block, name, name), std::back_inserter(moved));
    }
  }
  if (moved.empty()) return;
  auto transform = std::ranges::find(layer.fields, "transform_param", &ParamsField::name);
  if (transform == layer.fields.end())
    transform = layer.fields.insert(transform, NewBlock("transform_param", moved[0].line, layer));
  if (transform->block) std::ranges::move(moved, std::back_inserter(transform->block->fields));
}

void UpgradeInputs(const std::shared_ptr<ParamsBlock>& file) {
  const Params view = internal::ViewOf(file);
  const std::size_t inputs = view.list<std::string>("input").size();
  const std::size_t dims = view.list<int>("input_dim").size();
  const std::size_t shapes = view.blocks("input_shape").size();
  if (dims > 0 && shapes > 0) {
    view.Fail("input_dim", R"("input_dim" and "input_shape" cannot be combined)");
  }
  // With no sizes at all, which OpenCV allows, they are left to the caller.
  if (shapes > 0 ? shapes != inputs : dims > 0 && dims != 4 * inputs) {
    view.Fail("input", fmt::format(R"(each "input" needs one "input_shape" or four "input_dim", )"
                                   "but there are {}, {} and {} of them",
                                   inputs, shapes, dims));
  }
  if (inputs == 0) return;

  std::vector<ParamsField> tops = Extract(*file, "input", "top");
  const int line = tops[0].line;
  ParamsField param = NewBlock("input_param", line, *file);
  std::vector<ParamsField>& shape_fields = param.block->fields;
  shape_fields = Extract(*file, "input_shape", "shape");
  std::size_t axis = 0;
  for (ParamsField& dim : Extract(*file, "input_dim", "dim")) {
    if (axis++ % 4 == 0) shape_fields.push_back(NewBlock("shape", dim.line, *file));
    shape_fields.back().block->fields.push_back(std::move(dim));
  }
  ParamsField layer = NewBlock("layer", line, *file);
  layer.block->fields = std::move(tops);
  layer.block->fields.push_back({.name = "name", .line = line, .value = "input", .quoted = true});
  layer.block->fields.push_back({.name = "type", .line = line, .value = "Input", .quoted = true});
  layer.block->fields.push_back(std::move(param));
  file->fields.insert(file->fields.begin(), std::move(layer));
}

}  // namespace

ParamsField NewBlock(std::string name, int line, const ParamsBlock& parent) {
  auto block = std::make_shared<ParamsBlock>(ParamsBlock{.origin = parent.origin, .line = line});
  return {.name = std::move(name), .line = line, .block = std::move(block)};
}

void Upgrade(const std::shared_ptr<ParamsBlock>& file) {
  UpgradeV0ToV1(*file);
  for (ParamsField& field : file->fields) {
    if (field.name != "layers" || !field.block) continue;
    field.name = "layer";
    UpgradeV1Layer(field.block);
  }
  for (const ParamsField& field : file->fields) {
    if (field.name == "layer" && field.block) UpgradeTransform(*field.block);
  }
  UpgradeInputs(file);
}

}  // namespace infer::format
