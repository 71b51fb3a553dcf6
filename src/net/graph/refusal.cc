#include "src/net/graph/refusal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/printable.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/graph/node.hpp"
#include "src/net/graph/registry.hpp"
#include "src/net/graph/selection.hpp"
#include "src/net/graph/splits.hpp"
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
      Add(fmt::format("{} field {}", type, name),
          [&] { return unread.Location() + ": " + unread.Cause(); });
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
                 fmt::format("{}: unknown layer type{} {}. To add a type, write a plug-in "
                             "(docs/plugins.md) and load it with -plugin or LoadPlugin.",
                             origin, types_.size() > 1 ? "s" : "", fmt::join(types_, ", ")));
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
  bool only_losses = true;                 // Of the layers that are unsupported.

  /// For the next layer. A bottom that no layer has made counts as one that cannot be computed.
  void Add(const LayerSpec& layer, bool supported) {
    const auto is_computed = [&](const std::string& bottom) {
      return blobs.contains(bottom) && blobs.at(bottom);
    };
    const bool runs = supported && std::ranges::all_of(layer.bottoms, is_computed);
    only_losses = only_losses && (supported || IsLoss(layer));
    layers.push_back(runs);
    for (const std::string& top : layer.tops) blobs[top] = runs;
  }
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
    for (std::size_t t = layer.tops.size(); t-- > 0;) {
      const std::string& top = layer.tops[t];
      const bool can_be_listed = reach.blobs.at(top) && top.find(',') == std::string::npos;
      if (can_be_listed && wanted.insert(top).second) last.push_back(top);
      needed = needed || wanted.contains(top);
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
  lines.push_back(
      fmt::format("{} of the {} layers can run without those: set the option `until` in C++ or "
                  "Python, or add -until {}",
                  std::ranges::count(needed, true), needed.size(),
                  ShellWord(fmt::format("{}", fmt::join(until, ",")))));
  return until;
}

[[noreturn]] void Refuse(std::vector<std::string> lines, const std::vector<std::string>& until,
                         bool only_losses) {
  std::ranges::transform(lines, lines.begin(), Printable);
  throw UnsupportedLayersError(fmt::format("{}", fmt::join(lines, "\n")), until, only_losses);
}

}  // namespace

void RejectLayers(const Model& model, const std::map<int, std::string>& causes) {
  const Model original = WithoutSplits(model);
  Complaints complaints;
  Reach reach;
  for (int i = 0; i < std::ssize(model.layers); ++i) {
    const LayerSpec& layer = model.layers[i];
    if (layer.inserted) continue;
    const auto cause = causes.find(i);
    if (cause != causes.end())
      complaints.Add(std::to_string(i), [&] { return layer.location + ": " + cause->second; });
    reach.Add(original.layers[reach.layers.size()], cause == causes.end());
  }
  std::vector<std::string> lines = complaints.Lines(model.origin);
  const std::vector<std::string> until = Offer(original, reach, lines);
  Refuse(std::move(lines), until, reach.only_losses);
}

void RejectUnsupported(const Model& model, const std::vector<LayerFactory>& factories) {
  Complaints complaints;
  const bool net_is_known = !model.fields || !complaints.AddUnknownFields("", *model.fields);
  Reach reach;
  const LayerSpec* source = nullptr;
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    const LayerSpec& layer = model.layers[i];
    bool supported = CheckLayer(layer, factories[i], complaints);
    if ((!factories[i] || (!supported && layer.type == "Python")) && source == nullptr &&
        layer.bottoms.empty() && !layer.tops.empty()) {
      source = &layer;
    }
    for (const std::string& bottom : layer.bottoms) {
      if (reach.blobs.contains(bottom)) continue;
      complaints.Add("bottom " + bottom,
                     [&] { return layer.location + ": " + WhyMissing(model, layer, bottom); });
      supported = false;
    }
    reach.Add(layer, supported);
  }

  std::vector<std::string> lines = complaints.Lines(model.origin);
  if (lines.empty()) return;
  if (source != nullptr) lines.push_back(FeedingAdvice(*source));
  if (!net_is_known) Refuse(std::move(lines), {}, false);
  const std::vector<std::string> until = Offer(model, reach, lines);
  Refuse(std::move(lines), until, reach.only_losses);
}

}  // namespace infer::internal
