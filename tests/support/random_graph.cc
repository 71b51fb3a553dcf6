#include "tests/support/random_graph.hpp"

#include <set>
#include <utility>

namespace infer::test {
namespace {

class Grower {
 public:
  explicit Grower(Dice& dice) : dice_(dice) {
    const Shape shape = {dice.Between(1, 2), dice.Between(2, 20), dice.Between(1, 7),
                         dice.Between(1, 7)};
    text = Input("b0", shape);
    channels_ = {shape[1]};
    for (int layers = dice.Between(4, 16); layers > 0; --layers) Grow();
  }

  std::string text;

 private:
  static std::string Name(int blob) { return fmt::format("b{}", blob); }

  std::string New(int channels) {
    channels_.push_back(channels);
    return Name(newest());
  }

  /// A layer in place is named for its blob and type. Caffe refuses two Splits of one name.
  std::string InPlaceOrNew(int blob, const std::string& type) {
    return dice_.Flip() && in_place_.emplace(blob, type).second ? Name(blob) : New(channels_[blob]);
  }

  /// The name of a blob with another size of map, which only RestoreSize reads.
  std::string Resized() const { return fmt::format("resized{}", newest()); }

  void RestoreSize(int channels) {
    const std::string bottoms = Resized() + " b0";
    text += Op("Interp", bottoms, New(channels));
  }

  int newest() const { return static_cast<int>(channels_.size()) - 1; }
  int Any() { return dice_.Flip() ? newest() : dice_.Between(0, newest()); }

  void Grow() {
    const int blob = Any();
    const int channels = channels_[blob];
    const std::string x = Name(blob);
    const int other = Any();
    const std::string both = x + " " + Name(other);
    switch (dice_.Between(0, 12)) {
      case 0: {
        const int outputs = channels_[other];
        const int pad = dice_.Between(0, 1);
        text += Conv(x, New(outputs), outputs, 2 * pad + 1, pad);
        return;
      }
      case 1:
      case 2: {
        const char* type = dice_.Pick({"ReLU", "PReLU", "BatchNorm", "Scale", "Bias", "TanH"});
        text += Op(type, x, InPlaceOrNew(blob, type));
        return;
      }
      case 3:
        if (channels_[other] == channels) text += Op("Eltwise", both, New(channels));
        return;
      case 4:
        text += Op("Concat", both, New(channels + channels_[other]));
        return;
      case 5:
        if (channels > 1) {
          const std::string first = New(1);
          text += Op("Slice", x, first + " " + New(channels - 1), "slice_param { slice_point: 1 }");
        }
        return;
      case 6:
        text += HostLayer(x, InPlaceOrNew(blob, "host"));
        return;
      case 7:
        text += Op("Pooling", x, New(channels),
                   fmt::format("pooling_param {{ pool: {} kernel_size: 3 pad: 1 }}",
                               dice_.Pick({"MAX", "AVE"})));
        return;
      case 8:
        text += Conv(x, Resized(), channels, 3, 1, "stride: 2");
        return RestoreSize(channels);
      case 9:
        text += Op("Reshape", x, Resized(), "reshape_param { shape { dim: [0, 0, 1, -1] } }");
        return RestoreSize(channels);
      case 10:
        text += Op("Permute", x, Resized(), "permute_param { order: [0, 1, 3, 2] }");
        return RestoreSize(channels);
      case 11:
        text += Op(dice_.Pick({"ELU", "BNLL", "Swish", "Softmax"}), x, New(channels));
        return;
      default:
        text += Op("Split", x, New(channels));
    }
  }

  Dice& dice_;
  std::vector<int> channels_;
  std::set<std::pair<int, std::string>> in_place_;
};

}  // namespace

std::string RandomGraph(Dice& dice) { return Grower(dice).text; }

}  // namespace infer::test
