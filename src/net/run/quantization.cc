#include "src/net/run/quantization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>

#include "src/core/checksum.hpp"
#include "src/core/errors.hpp"
#include "src/core/shape.hpp"
#include "src/format/prototxt.hpp"

namespace infer::internal {
namespace {

/// Comments, spacing and the order of different fields do not count.
void AddFields(const ParamsBlock& block, Checksum& sum) {
  std::multimap<std::string_view, const ParamsField*> by_name;
  for (const ParamsField& field : block.fields) by_name.emplace(field.name, &field);
  for (const auto& [name, field] : by_name) {
    sum.Add(name).Add(std::string_view(field->value));
    if (field->block) AddFields(*field->block, sum);
  }
  sum.Add(block.fields.size());
}

std::uint64_t ChecksumOf(const LayerWeights& layer) {
  Checksum sum;
  for (const Weight* weight : layer.weights)
    sum.Add(weight->constant()->checksum(CheckedCount(weight->shape())));
  return layer.weights.empty() ? 0 : sum.value();
}

}  // namespace

std::vector<CalibrationEntry> CalibrationEntries(const Wiring& wiring, const WeightStore& weights) {
  std::vector<CalibrationEntry> entries;
  std::map<const NamedBlob*, std::uint64_t> histories;
  for (const Node& node : wiring.nodes) {
    if (node.is_input()) {
      // An input's shape may change, and so may the layer that declares it.
      for (const NamedBlob* top : node.tops()) {
        histories[top] = Checksum().Add(std::string_view(top->name)).value();
        format::CalibratedLayer input{top->name, histories[top]};
        entries.push_back({std::move(input), &node, {top->memory}});
      }
    } else if (node.spec().inserted) {
      for (const NamedBlob* top : node.tops()) histories[top] = histories[node.bottoms()[0]];
    } else {
      Checksum sum;
      AddFields(*node.spec().block, sum);
      for (const NamedBlob* bottom : node.bottoms()) sum.Add(histories[bottom]);
      entries.push_back(
          {{node.spec().name, sum.value(), ChecksumOf(weights.layers()[node.index()])}, &node, {}});
      for (const NamedBlob* top : node.tops()) {
        histories[top] = sum.value();
        entries.back().last_written.push_back(node.is_alias() ? nullptr : top->memory);
      }
    }
  }
  std::set<const BlobMemory*> written_later;
  for (CalibrationEntry& entry : std::views::reverse(entries)) {
    for (const BlobMemory*& memory : entry.last_written) {
      if (!written_later.insert(memory).second) memory = nullptr;
    }
  }
  return entries;
}

void Quantization::Bind(const format::Model& model, const Wiring& wiring,
                        const WeightStore& weights, unsigned version) {
  if (bound_version_ == version) return;
  std::map<std::uint64_t, const format::CalibratedLayer*> by_definition;
  std::set<std::string> names;
  for (const format::CalibratedLayer& layer : calibration_->layers) {
    by_definition[layer.definition] = &layer;
    names.insert(layer.name);
  }
  recorded_.assign(wiring.memories.size(), {});
  allowed_.assign(wiring.nodes.size(), false);
  for (const auto& [own, node, last_written] : CalibrationEntries(wiring, weights)) {
    const auto refuse = [&](std::string_view made_for, std::string_view cause) {
      throw LocatedError(
          calibration_->origin,
          fmt::format(R"(it was made for {}: "{}" of {} {}. Calibrate again)", made_for,
                      node->is_input() ? node->tops()[0]->name : node->spec().name, model.origin,
                      cause));
    };
    const auto found = by_definition.find(own.definition);
    if (found == by_definition.end()) {
      if (names.contains(own.name)) refuse("another model", "has other fields or other bottoms");
      if (own.weights != 0) refuse("another model", "is not in it");
      continue;
    }
    if (found->second->weights != own.weights) refuse("other weights", "has other values");
    allowed_[node->index()] = !found->second->fp32;
    for (const auto& [top, ranges] : found->second->tops) {
      if (top < 0 || top >= std::ssize(last_written)) refuse("another model", "has fewer tops");
      if (const BlobMemory* memory = last_written[top])
        recorded_[memory->index] = {ranges, node->is_input() ? -1 : node->index()};
    }
  }
  bound_version_ = version;
}

std::shared_ptr<const ChannelRanges> Quantization::RangesOf(const BlobMemory& memory,
                                                            int before_layer,
                                                            const plan::Extent& extent) const {
  const auto& [ranges, layer] = recorded_[memory.index];
  if (!ranges || layer >= before_layer) return nullptr;
  const Shape& shape = memory.blob().shape();
  if (shape.size() < 2 || shape[1] != std::ssize(ranges->low)) {
    throw LocatedError(
        calibration_->origin,
        fmt::format(
            R"(it has {} channels for the blob "{}", whose shape is {}. Calibrate at this shape)",
            ranges->low.size(), memory.owner->name, Dimensions(shape)));
  }
  return extent.n == shape[0] && extent.c == shape[1] ? ranges : nullptr;
}

decltype(plan::Int8Setting::wants) Quantization::Chooser(const plan::Backend& backend) const {
  return [&backend, allowed = allowed_, all = layers_ == Layers::kAll](
             const plan::Op& op, const plan::Extent& in, const plan::Extent& out) {
    return allowed[op.layers.front()] && (all || backend.GainsFromInt8(*op.convolution(), in, out));
  };
}

}  // namespace infer::internal
