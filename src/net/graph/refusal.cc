#include "src/net/graph/refusal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "src/core/errors.hpp"
#include "src/core/printable.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/graph/node.hpp"
#include "src/net/graph/registry.hpp"
#include "src/net/graph/selection.hpp"
#include "src/net/graph/type_hints.hpp"

namespace infer::internal {
namespace {

using format::LayerSpec;
using format::Model;

/// The lines of a refusal. What is wrong with many layers in the same way is said once.
class Complaints {
 public:
  /// `describe` gives the line, and is not called for one that is not shown.
  template <class Describe>
  void Add(const std::string& kind, const Describe& describe) {
    if (kinds_.insert(kind).second && lines_.size() < kMostLines) lines_.push_back(describe());
  }

  void AddUnknownType(const LayerSpec& layer) {
    if (!type_names_.insert(layer.type).second) return;
    types_.push_back(fmt::format(R"("{}" (line {}, layer "{}"{}))", layer.type, layer.block->line,
                                 layer.name, HintForType(layer.type, known_types_)));
  }

  /// Returns whether `block` has any.
  bool AddUnknownFields(const std::string& type, const ParamsBlock& block) {
    bool found = false;
    for (const UnreadField& unread : UnreadFields(block)) {
      const std::string& name = unread.field->name;
      // A filler that the layer has asked for is read once there are shapes.
      if (name.ends_with("filler") && std::ranges::count(unread.block->asked, name) > 0) continue;
      Add(type + " field " + name, [&] { return unread.Location() + ": " + unread.Cause(); });
      found = true;
    }
    return found;
  }

  std::vector<std::string> Lines(const std::string& origin) const {
    std::vector<std::string> lines = lines_;
    if (kinds_.size() > lines.size())
      lines.push_back(fmt::format("and {} more faults", kinds_.size() - lines.size()));
    if (types_.empty()) return lines;
    lines.insert(lines.begin(),
                 fmt::format("{}: unknown layer type{} {}. A plug-in can add a type.", origin,
                             types_.size() > 1 ? "s" : "", fmt::join(types_, ", ")));
    return lines;
  }

 private:
  static constexpr std::size_t kMostLines = 100;

  std::vector<std::string> known_types_ = LayerTypes();
  std::set<std::string> type_names_;
  std::vector<std::string> types_;
  std::set<std::string> kinds_;
  std::vector<std::string> lines_;
};

/// Returns whether the layer can be built, as far as that can be told without shapes.
bool CheckLayer(const LayerSpec& layer, const LayerFactory& factory, Complaints& complaints) {
  if (!factory) complaints.AddUnknownType(layer);
  if (!IsBuiltin(factory)) return static_cast<bool>(factory);
  const Params params = layer.NewParams();
  try {
    At(layer.location, [&] { MakeLayer(layer, factory, params); });
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const std::size_t cause = message.find(fmt::format(" ({}): ", layer.type));
    complaints.Add(std::string(message.substr(std::min(cause, message.size()))),
                   [&] { return std::string(message); });
    return false;
  }
  format::IgnoreHarmlessFields(params);
  return !complaints.AddUnknownFields(layer.type, BlockOf(params));
}

bool IsLoss(const LayerSpec& layer) {
  std::string type = layer.type;
  for (char& c : type) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto has = [&](const char* word) { return type.find(word) != std::string::npos; };
  return !layer.loss_weights.empty() || has("loss") || has("accuracy") || has("eval");
}

/// What can run, given which layers cannot be built.
struct Reach {
  std::vector<bool> layers;
  std::map<std::string_view, bool> blobs;  // As their last writers leave them.
};

/// The fewest blobs that need all the layers that can run. A blob that an unsupported layer
/// overwrites in place is of no use, as its name stands for the last value.
std::vector<std::string> LastBlobs(const Model& model, const Reach& reach) {
  std::vector<std::string> last;
  std::set<std::string_view> wanted;
  for (std::size_t i = model.layers.size(); i-- > 0;) {
    const LayerSpec& layer = model.layers[i];
    if (!reach.layers[i] || layer.bottoms.empty()) continue;
    bool needed = false;
    for (auto top = layer.tops.rbegin(); top != layer.tops.rend(); ++top) {
      const bool can_be_listed = reach.blobs.at(*top) && top->find(',') == std::string::npos;
      if (can_be_listed && wanted.insert(*top).second) last.push_back(*top);
      needed = needed || wanted.contains(*top);
    }
    if (needed) wanted.insert(layer.bottoms.begin(), layer.bottoms.end());
  }
  std::ranges::reverse(last);
  return last;
}

/// `text` as one word for a shell.
std::string ShellWord(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@%").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + "'";
}

/// Adds a line that offers the `until` that it returns, unless there is none.
std::vector<std::string> Offer(const Model& model, const Reach& reach,
                               std::vector<std::string>& lines) {
  std::vector<std::string> until = LastBlobs(model, reach);
  const std::vector<bool> needed = NeededLayers(model, until);
  if (until.empty() || !std::ranges::equal(needed, reach.layers, std::less_equal<>())) return {};
  lines.push_back(fmt::format(
      "{} of the {} layers can run without those: set NetOptions::until, or add -until {}",
      std::ranges::count(needed, true), needed.size(),
      ShellWord(fmt::format("{}", fmt::join(until, ",")))));
  return until;
}

}  // namespace

void RejectUnsupported(const Model& model, const std::vector<LayerFactory>& factories) {
  Complaints complaints;
  const bool net_is_known = !model.fields || !complaints.AddUnknownFields("", *model.fields);
  Reach reach;
  bool only_losses = net_is_known;
  const LayerSpec* source = nullptr;
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    const LayerSpec& layer = model.layers[i];
    bool supported = CheckLayer(layer, factories[i], complaints);
    if ((!factories[i] || (!supported && layer.type == "Python")) && source == nullptr &&
        layer.bottoms.empty() && !layer.tops.empty()) {
      source = &layer;
    }
    bool fed = net_is_known;
    for (const std::string& bottom : layer.bottoms) {
      const auto blob = reach.blobs.find(bottom);
      fed = fed && blob != reach.blobs.end() && blob->second;
      if (blob != reach.blobs.end()) continue;
      complaints.Add("bottom " + bottom,
                     [&] { return layer.location + ": " + WhyMissing(model, layer, bottom); });
      supported = false;
    }
    only_losses = only_losses && (supported || IsLoss(layer));
    reach.layers.push_back(supported && fed);
    for (const std::string& top : layer.tops) reach.blobs[top] = supported && fed;
  }

  std::vector<std::string> lines = complaints.Lines(model.origin);
  if (lines.empty()) return;
  if (source != nullptr) lines.push_back(FeedingAdvice(*source));
  const std::vector<std::string> until = Offer(model, reach, lines);
  std::ranges::transform(lines, lines.begin(), Printable);
  throw UnsupportedLayersError(fmt::format("{}", fmt::join(lines, "\n")), until, only_losses);
}

}  // namespace infer::internal
