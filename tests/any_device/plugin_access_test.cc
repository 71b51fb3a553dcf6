// What a plug-in sees of its parameters, and of its Net's other blobs.

#include <algorithm>

#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

/// Gives the `scale` and the `crop_size` of the block that its name says.
class Reader final : public Layer {
 public:
  explicit Reader(const Params& layer) {
    const Params own = layer.block(layer.require<std::string>("name"));
    values_ = {own.get("scale", 0.0F), own.get("crop_size", 0.0F)};
  }

  void Reshape(Bottoms /*bottom*/, Tops top) override { top[0]->Reshape({2}); }
  void Forward_cpu(Bottoms /*bottom*/, Tops top) override { Set(*top[0], values_); }

 private:
  Floats values_;
};

TEST(PluginAccess, ABlockNamedLikeADataLayersKeepsItsFields) {
  RegisterLayer<Reader>("Reader", IfTaken::kReplace);
  for (const std::string block : {"metadata_param", "data_param"}) {
    Net net = Net::FromMemory(Input("x", {1}) +
                              Op("Reader", "x", block, block + " { scale: 2 crop_size: 3 }"));
    EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(2, 3));
    EXPECT_THAT(
        ErrorOfLoading(Input("x", {1}) + Op("Reader", "x", block, block + " { mirror: true }")),
        HasSubstr("mirror"));
  }
}

std::function<void()> look_around;

/// Copies its bottom.
class Curious final : public Layer {
 public:
  explicit Curious(const Params& /*layer*/) {}

  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    std::ranges::copy(bottom[0]->cpu_span(), top[0]->mutable_cpu_data());
    look_around();
  }
};

TEST(PluginAccess, OtherBlobsReadDuringAForwardAsTheyDoInCaffe) {
  RegisterLayer<Curious>("Curious", IfTaken::kReplace);
  const std::string text = Input("x", {1, 4, 5, 5}) + Conv("x", "earlier", 8, 3, 1) +
                           Op("ReLU", "earlier", "b") + Op("Curious", "b", "c") +
                           Op("ReLU", "c", "c") + Conv("c", "later", 4, 1) +
                           Op("TanH", "later", "y");
  const auto seen_in = [&](const NetOptions& options, int first_look) {
    Net net = SeededNet(text, options);
    Floats seen;
    for (int run = 0; run < 3; ++run) {
      look_around = [&] {
        for (const char* name : {"earlier", "later"}) {
          if (run >= first_look) std::ranges::copy(Values(net, name), std::back_inserter(seen));
        }
      };
      SeedInputs(net, run + 5);
      std::ranges::copy(Values(*net.Forward()[0]), std::back_inserter(seen));
    }
    return seen;
  };
  for (const int first_look : {0, 1})
    EXPECT_THAT(seen_in({}, first_look), Near(seen_in(kPlain, first_look)));
}

/// "skip" passes the plug-in by, and so stays in the plan's layout.
std::string WithSkip() {
  RegisterLayer<Curious>("Curious", IfTaken::kReplace);
  return Input("x", {1, 4, 5, 5}) + Conv("x", "skip", 4, 1) + Op("TanH", "skip", "b") +
         Op("Curious", "b", "c") + Op("Eltwise", "c skip", "later") + Op("TanH", "later", "y");
}

TEST(PluginAccess, LaterLayersSeeWhatItWritesToAnotherBlob) {
  const auto results = [](const NetOptions& options) {
    Net net = SeededNet(WithSkip(), options);
    Floats all;
    for (int run = 0; run < 4; ++run) {
      look_around = [&] {
        if (run % 2 == 1) net.blob_by_name("skip")->mutable_cpu_data()[3] += 2;
      };
      std::ranges::copy(Values(*net.Forward()[0]), std::back_inserter(all));
    }
    return all;
  };
  EXPECT_THAT(results({}), Near(results(kPlain)));
}

TEST(PluginAccess, ALaterBlobThatIsLostIsAnErrorAndIsKeptFromThenOn) {
  Net net = SeededNet(WithSkip());
  look_around = [] {};
  const Floats answer = Values(*net.Forward()[0]);
  look_around = [&] { net.blob_by_name("later")->cpu_data(); };
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
              HasSubstr(R"((Curious): it reads the blob "later", which a later layer computes)"));
  EXPECT_THAT(Values(*net.Forward()[0]), Near(answer));
}

}  // namespace
}  // namespace infer::test
