#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "src/plan/int8.hpp"

namespace infer::plan {
namespace {

using internal::ChannelRanges;
using SharedEncoding = std::shared_ptr<const Encoding>;

/// So many products of 255 and 127 cannot overflow 32 bits.
constexpr std::int64_t kMostProducts = 1 << 16;

bool IsDepthwise(const Convolution& convolution, const Extent& in, const Extent& out) {
  return convolution.groups > 1 && convolution.groups == in.c && in.c == out.c;
}

bool HasInt8Form(const Convolution& convolution, const Extent& in, const Extent& out) {
  constexpr int kLeastGroup = 16;
  constexpr int kMostDepthwiseReach = 64;
  const auto& [y, x] = convolution.window;
  const int depth = in.c / convolution.groups;
  if (convolution.transposed || std::int64_t{depth} * y.kernel * x.kernel > kMostProducts)
    return false;
  if (IsDepthwise(convolution, in, out))
    return std::max<std::int64_t>({y.reach(), x.reach(), x.stride}) <= kMostDepthwiseReach;
  return convolution.groups == 1 ||
         (depth >= kLeastGroup && depth % 4 == 0 && out.c / convolution.groups % 4 == 0);
}

/// Whether the saturation of 8 bits can stand in for it, or it is no clip at all.
bool SuitsBytes(const Activation& activation) {
  if (activation.kind == Activation::Kind::kClip) return activation.low == 0 && activation.high > 0;
  return activation.kind == Activation::Kind::kNone || activation.kind == Activation::Kind::kLeaky;
}

/// For a value whose channels are a mixture of those of another.
ChannelRanges Pooled(const ChannelRanges& from, int channels) {
  const double mean = std::reduce(from.mean.begin(), from.mean.end(), 0.0) / from.mean.size();
  return {std::vector(channels, std::ranges::min(from.low)),
          std::vector(channels, std::ranges::max(from.high)),
          std::vector(channels, static_cast<float>(mean))};
}

class Quantizer {
 public:
  Quantizer(Graph& graph, const Int8Setting& setting)
      : graph_(graph),
        setting_(setting),
        ranges_(setting.ranges),
        takes_bytes_(graph.values.size(), true),
        in_int8_(graph.values.size()),
        bytes_(graph.values.size(), kNoValue),
        encodings_(graph.values.size()) {
    ranges_.resize(graph.values.size());
  }

  std::vector<SharedEncoding> Run() && {
    for (const Op& op : graph_.ops) InheritRanges(op);
    for (const Op& op : std::views::reverse(graph_.ops)) Choose(op);
    for (Op& op : std::exchange(graph_.ops, {})) {
      if (op.output != kNoValue && in_int8_[op.output]) Rewrite(op);
      graph_.ops.push_back(std::move(op));
    }
    for (ValueId value = 0; value < std::ssize(encodings_); ++value) {
      if (!IsBytes(value)) encodings_[value] = nullptr;
    }
    return std::move(encodings_);
  }

 private:
  /// Ranges are recorded for blobs, and the values inside a layer are none.
  void InheritRanges(const Op& op) {
    if (!op.is<View, Transpose, Resample>() || ranges_[op.output] || !ranges_[op.inputs[0]]) return;
    ranges_[op.output] = op.is<Resample>()
                             ? ranges_[op.inputs[0]]
                             : std::make_shared<ChannelRanges>(
                                   Pooled(*ranges_[op.inputs[0]], graph_.values[op.output].c));
  }

  /// Whether each byte of its output can be a byte of its input.
  bool PassesBytesOn(const Op& op) const {
    const auto is_whole = [&](ValueId input) {
      return ranges_[input] && graph_.values[input].c % 4 == 0;
    };
    if (!std::ranges::all_of(op.inputs, is_whole)) return false;
    if (const auto* resample = op.as<Resample>()) return resample->only_picks();
    const auto* pooling = op.as<Pooling>();
    if (pooling == nullptr) return op.is<Concat>();
    const Extent& in = graph_.values[op.inputs[0]];
    const Extent& out = graph_.values[op.output];
    const auto never_empty = [](const Slide& slide, int windows, int length) {
      return !Cover(slide, 0, length).empty() && !Cover(slide, windows - 1, length).empty();
    };
    return pooling->kind == Pooling::Kind::kMax && never_empty(pooling->window.y, out.h, in.h) &&
           never_empty(pooling->window.x, out.w, in.w);
  }

  bool CanMakeBytes(const Op& op) const {
    return takes_bytes_[op.output] && ranges_[op.output] && SuitsBytes(op.activation);
  }

  /// Decides whether the op may work on bytes, once that is known of all its readers.
  void Choose(const Op& op) {
    bool takes_bytes = false;
    if (const auto* convolution = op.as<Convolution>()) {
      const Extent& in = graph_.values[op.inputs[0]];
      const Extent& out = graph_.values[op.output];
      // By itself, a depthwise convolution gains less than quantising its input costs.
      takes_bytes = in_int8_[op.output] =
          ranges_[op.inputs[0]] && HasInt8Form(*convolution, in, out) &&
          (CanMakeBytes(op) || !IsDepthwise(*convolution, in, out)) && setting_.wants(op, in, out);
    } else if (op.is<Affine>()) {
      in_int8_[op.output] = CanMakeBytes(op) && op.activation.kind != Activation::Kind::kLeaky;
    } else if (op.output != kNoValue) {
      takes_bytes = in_int8_[op.output] = takes_bytes_[op.output] && PassesBytesOn(op);
    }
    if (takes_bytes) return;
    for (const ValueId input : op.inputs) takes_bytes_[input] = false;
  }

  bool IsBytes(ValueId value) const { return bytes_[value] == value; }

  static Value InBytes(Value value) {
    value.c = (value.c + 3) / 4;
    value.type = Type::kUint8x4;
    return value;
  }

  /// The value itself, or a quantised copy.
  ValueId BytesOf(ValueId value, const Op& reader) {
    if (bytes_[value] == kNoValue) {
      encodings_[value] = std::make_shared<Encoding>(Encoding::For(*ranges_[value]));
      bytes_[value] = graph_.Add(Op::Unary(Quantize{encodings_[value]}, value, reader.layers[0]),
                                 InBytes(graph_.values[value]));
    }
    return bytes_[value];
  }

  SharedEncoding StoreAsBytes(const Op& op, Encoding encoding) {
    bytes_[op.output] = op.output;
    graph_.values[op.output] = InBytes(graph_.values[op.output]);
    return encodings_[op.output] = std::make_shared<Encoding>(std::move(encoding));
  }

  /// The encoding takes over a clip.
  SharedEncoding StoreAsBytes(const Op& op) {
    const ChannelRanges& ranges = *ranges_[op.output];
    const bool clips = op.activation.kind == Activation::Kind::kClip;
    return StoreAsBytes(
        op, clips ? Encoding::For(ranges, 0, op.activation.high) : Encoding::For(ranges));
  }

  void Rewrite(Op& op) {
    if (auto* convolution = op.as<Convolution>()) {
      const ValueId input = std::exchange(op.inputs[0], BytesOf(op.inputs[0], op));
      Int8Convolution int8{std::move(*convolution), graph_.values[op.output].c, encodings_[input]};
      if (op.inputs.size() > 1 && IsBytes(op.inputs[1])) int8.residual = encodings_[op.inputs[1]];
      if (CanMakeBytes(op)) int8.output = StoreAsBytes(op);
      op.primitive = std::move(int8);
    } else if (auto* affine = op.as<Affine>()) {
      op.primitive = Quantize{StoreAsBytes(op), std::move(*affine)};
    } else if (std::ranges::any_of(op.inputs, [&](ValueId x) { return bytes_[x] != kNoValue; })) {
      Encoding joined;
      const auto append = [](auto& to, const auto& from) {
        to.insert(to.end(), from.begin(), from.end());
      };
      for (ValueId& input : op.inputs) {
        const Encoding& part = *encodings_[std::exchange(input, BytesOf(input, op))];
        append(joined.step, part.step);
        append(joined.zero, part.zero);
        append(joined.mean, part.mean);
      }
      if (ranges_[op.output]) joined.mean = ranges_[op.output]->mean;
      StoreAsBytes(op, std::move(joined));
    }
  }

  Graph& graph_;
  const Int8Setting& setting_;

  // By value.
  std::vector<std::shared_ptr<const ChannelRanges>> ranges_;
  std::vector<bool> takes_bytes_;  // Whether all of its readers do.
  std::vector<bool> in_int8_;      // Whether its op is to be rewritten.
  std::vector<ValueId> bytes_;     // What holds it in 8 bits, if anything does.
  std::vector<SharedEncoding> encodings_;
};

}  // namespace

std::vector<SharedEncoding> UseInt8(Graph& graph, const Int8Setting& setting) {
  return Quantizer(graph, setting).Run();
}

}  // namespace infer::plan
