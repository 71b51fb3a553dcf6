// Whatever a program does with a Net, and in whichever order, it sees what the plain layers give.

#include <ranges>

#include "src/core/storage.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/random_graph.hpp"

namespace infer::test {
namespace {

/// Does the same to a planned Net and to a plain one.
class Twins {
 public:
  explicit Twins(Dice& dice) : dice_(dice), text_(RandomGraph(dice)) {
    plain_.push_back(SeededNet(text_, kPlain));
    fast_.push_back(SeededNet(text_, {.threads = dice.Between(1, 4)}));
  }

  Twins(const Twins&) = delete;
  Twins& operator=(const Twins&) = delete;
  ~Twins() { SetMode(has_gpu_); }

  void Act() {
    const int net = Below(fast_.size());
    Net& fast = fast_[net];
    Net& plain = plain_[net];
    log_ += fmt::format("\nnet {}: ", net);
    switch (dice_.Between(0, 15)) {
      case 0:
        Reshape(fast, plain);
        return Forward(fast, plain);
      case 1:
        return EditWeight(fast, plain);
      case 2:
        return WriteThroughOldPointer();
      case 3:
        return Clone(net);
      case 4:
        Note("set_threads");
        return fast.set_threads(dice_.Between(1, 4));
      case 5:
        Note("change mode");
        return SetMode(has_gpu_ && dice_.Flip());
      case 6:
        Note("Prepare");
        return fast.Prepare();
      case 7:
        return Forward(fast, plain);
      case 8:
        return ForwardFromTo(fast, plain);
      case 9:
        return Load(fast, plain);
      case 10:
        return Share(net, Below(fast_.size()));
      case 11:
        return Unpin(fast);
      default:
        for (int reads = dice_.Pick({1, 1, 8}); reads > 0; --reads)
          Compare(fast, plain, plain.blob_names()[Below(plain.blob_names().size())]);
    }
  }

  std::string story() const { return text_ + log_; }

 private:
  static void SetMode(bool gpu) { gpu ? set_mode_gpu() : set_mode_cpu(); }
  int Below(std::size_t count) { return dice_.Between(0, static_cast<int>(count) - 1); }
  void Note(const std::string& step) { log_ += step + "; "; }

  void Reshape(Net& fast, Net& plain) {
    const Shape shape = {dice_.Between(1, 3), plain.input_blobs()[0]->channels(),
                         dice_.Between(1, 9), dice_.Between(1, 9)};
    for (Net* net : {&fast, &plain}) net->input_blobs()[0]->Reshape(shape);
    if (dice_.Flip()) fast.Reshape();
    Note("Reshape to " + plain.input_blobs()[0]->shape_string());
  }

  void Forward(Net& fast, Net& plain) {
    Note("Forward");
    const int seed = Below(1000);
    for (Net* net : {&fast, &plain}) {
      SeedInputs(*net, seed);
      net->Forward();
    }
    for (const std::string& name : plain.output_names()) Compare(fast, plain, name);
  }

  void EditWeight(Net& fast, Net& plain) {
    const int layer = Below(plain.layers().size());
    if (plain.layers()[layer]->blobs().empty()) return;
    Note("edit " + plain.layers()[layer]->name());
    const int at = Below(plain.layers()[layer]->blobs()[0]->count());
    pointers_.emplace_back(fast.layers()[layer]->blobs()[0]->mutable_cpu_data() + at,
                           plain.layers()[layer]->blobs()[0]->mutable_cpu_data() + at);
    *pointers_.back().first = *pointers_.back().second = 0.5F;
  }

  void WriteThroughOldPointer() {
    if (pointers_.empty()) return;
    Note("write through an old pointer");
    const auto [fast, plain] = pointers_[Below(pointers_.size())];
    *fast = *plain = static_cast<float>(dice_.Between(-8, 8)) / 8;
  }

  void ForwardFromTo(Net& fast, Net& plain) {
    const int start = Below(plain.layers().size());
    const int end = dice_.Between(start, static_cast<int>(plain.layers().size()) - 1);
    Note(fmt::format("ForwardFromTo({}, {})", start, end));
    for (Net* net : {&fast, &plain}) net->ForwardFromTo(start, end);
  }

  /// Loads the weights that any of the Nets has now.
  void Load(Net& fast, Net& plain) {
    const int source = Below(fast_.size());
    Note(fmt::format("load the weights of net {}", source));
    fast_[source].SaveWeights(dir_.path() / "fast");
    plain_[source].SaveWeights(dir_.path() / "plain");
    fast.CopyTrainedLayersFrom(dir_.path() / "fast");
    plain.CopyTrainedLayersFrom(dir_.path() / "plain");
  }

  void Share(int net, int source) {
    Note(fmt::format("share the weights of net {}", source));
    fast_[net].ShareTrainedLayersWith(fast_[source]);
    CopyWeights(plain_[source], plain_[net]);
  }

  /// As the Python package does once the views of a Net's arrays are gone.
  void Unpin(const Net& fast) {
    Note("unpin");
    for (const std::string& name : fast.blob_names()) internal::Unpin(*fast.blob_by_name(name));
    pointers_.clear();
    for (const Layer* layer : fast.layers()) {
      for (const Blob* weight : layer->blobs()) internal::Unpin(*weight);
    }
  }

  /// Only the first weight of each layer is ever edited.
  static void CopyWeights(const Net& from, const Net& to) {
    for (std::size_t i = 0; i < to.layers().size(); ++i) {
      for (Blob* weight : to.layers()[i]->blobs() | std::views::take(1))
        Set(*weight, Values(*from.layers()[i]->blobs()[0]));
    }
  }

  /// The plain side is loaded anew and given copies, so that it has nothing in common with Clone.
  void Clone(int net) {
    Note("Clone");
    Net plain = SeededNet(text_, kPlain);
    plain.input_blobs()[0]->ReshapeLike(*plain_[net].input_blobs()[0]);
    CopyWeights(plain_[net], plain);
    plain_.push_back(std::move(plain));
    fast_.push_back(fast_[net].Clone());
    Forward(fast_.back(), plain_.back());
  }

  void Compare(const Net& fast, const Net& plain, const std::string& blob) {
    Note("read " + blob);
    EXPECT_EQ(fast.blob_by_name(blob)->shape(), plain.blob_by_name(blob)->shape()) << blob;
    EXPECT_THAT(Values(fast, blob), Near(Values(plain, blob), 1e-4F)) << blob;
  }

  Dice& dice_;
  bool has_gpu_ = current_device().is_gpu();
  TempDir dir_;
  std::string text_;
  std::string log_;
  std::vector<Net> fast_;
  std::vector<Net> plain_;
  std::vector<std::pair<float*, float*>> pointers_;  // To the same weight on both sides.
};

TEST(Plan, RandomCallsGiveWhatThePlainLayersGive) {
  const int first = 200 * ::testing::GTEST_FLAG(random_seed);
  for (int seed = first; seed < first + NetsToTry(200); ++seed) {
    Dice dice(seed);
    Twins twins(dice);
    for (int step = 0; step < 40 && !HasFailure(); ++step) twins.Act();
    ASSERT_FALSE(HasFailure()) << "seed " << seed << ":\n" << twins.story();
  }
}

}  // namespace
}  // namespace infer::test
