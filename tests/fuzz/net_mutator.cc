// Changing bytes mostly breaks a prototxt's syntax. These changes keep it, and so reach the layers.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "src/format/prototxt.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace infer::fuzz {
namespace {

using internal::ParamsBlock;
using internal::ParamsField;

constexpr const char* kNumbers[] = {
    "0",   "1",     "2",     "3",        "4",          "5",          "7",          "8",
    "16",  "17",    "33",    "64",       "255",        "1000",       "-1",         "-2",
    "-5",  "46341", "65536", "16777217", "1073741824", "2147483646", "2147483647", "-2147483648",
    "0.5", "1e-40", "1e38",  "-1e38",    "inf",        "nan"};

/// Null unless the text parses and has a field.
std::shared_ptr<ParamsBlock> Parse(const std::uint8_t* data, std::size_t size) {
  try {
    auto tree = format::ParsePrototxt({reinterpret_cast<const char*>(data), size}, "");
    return tree->fields.empty() ? nullptr : tree;
  } catch (const Error&) {
    return nullptr;
  }
}

std::string Text(const ParamsBlock& block) {
  std::string text;
  for (const ParamsField& field : block.fields) {
    text += field.block    ? fmt::format("{} {{ {}}}", field.name, Text(*field.block))
            : field.quoted ? fmt::format(R"({}: "{}")", field.name, field.value)
                           : fmt::format("{}: {}", field.name, field.value);
    text += field.name.starts_with("layer") ? '\n' : ' ';
  }
  return text;
}

/// Returns the size, or 0 if there is no room.
std::size_t Store(const ParamsBlock& tree, std::uint8_t* data, std::size_t room) {
  const std::string text = Text(tree);
  return text.size() > room ? 0 : std::ranges::copy(text, data).out - data;
}

struct Place {
  ParamsBlock* parent;
  ParamsField* field;
};

void Collect(ParamsBlock& block, std::vector<Place>& places) {
  for (ParamsField& field : block.fields) {
    places.push_back({&block, &field});
    if (field.block) Collect(*field.block, places);
  }
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  bool OneIn(unsigned times) { return random_() % times == 0; }

  void Change(ParamsBlock& tree) {
    const auto [parent, field] = Any(tree, "");
    const auto at = parent->fields.begin() + (field - parent->fields.data());
    if (field->block || OneIn(5)) {
      OneIn(2) ? parent->fields.erase(at) : parent->fields.insert(at, ParamsField(*field));
    } else if (field->quoted) {
      field->value = Any(tree, field->name == "bottom" ? "top" : field->name).field->value;
    } else if (field->value == "true" || field->value == "false") {
      field->value = field->value == "true" ? "false" : "true";
    } else {
      field->value =
          OneIn(3) ? std::to_string(random_() % 12) : kNumbers[random_() % std::size(kNumbers)];
    }
  }

  /// Takes a field from `donor` into a block of the same name, or else a whole layer, which then
  /// reads blobs of `tree`.
  void Graft(ParamsBlock& tree, ParamsBlock& donor) {
    const ParamsField& from = *Any(donor, "").field;
    const ParamsField& to = *Any(tree, from.name).field;
    if (from.name == to.name && from.block && to.block && !from.block->fields.empty()) {
      to.block->fields.push_back(from.block->fields[random_() % from.block->fields.size()]);
      return;
    }
    const ParamsField& layer = *Any(donor, "layer").field;
    if (!layer.block) return;
    for (ParamsField& field : layer.block->fields) {
      if (field.name == "bottom") field.value = Any(tree, "top").field->value;
      if (field.name == "top") field.value = fmt::format("t{}", random_() % 100);
    }
    tree.fields.push_back(layer);
  }

 private:
  /// A field of that name if there is one, or else any.
  Place Any(ParamsBlock& tree, const std::string& name) {
    std::vector<Place> places;
    Collect(tree, places);
    const auto is_other = [&](const Place& place) { return place.field->name != name; };
    if (!std::ranges::all_of(places, is_other)) std::erase_if(places, is_other);
    return places[random_() % places.size()];
  }

  std::mt19937 random_;
};

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  Mutator mutator(seed);
  const auto tree = Parse(data, size);
  if (!tree || mutator.OneIn(20)) return LLVMFuzzerMutate(data, size, room);
  mutator.Change(*tree);
  return Store(*tree, data, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second,
                                                 std::size_t second_size, std::uint8_t* out,
                                                 std::size_t room, unsigned seed) {
  const auto tree = Parse(first, first_size);
  const auto donor = Parse(second, second_size);
  if (!tree || !donor) return 0;
  Mutator(seed).Graft(*tree, *donor);
  return Store(*tree, out, room);
}

}  // namespace infer::fuzz
