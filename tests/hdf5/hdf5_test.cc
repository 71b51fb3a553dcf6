#include <hdf5.h>
#include <pthread.h>

#include <climits>

#include "src/os/child.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

/// Writes each dataset as a vector of doubles, and returns the file's bytes.
std::string Hdf5(std::initializer_list<std::pair<const char*, std::vector<double>>> datasets) {
  const TempDir dir;
  const hid_t file =
      H5Fcreate((dir.path() / "h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t with_groups = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(with_groups, 1);
  for (const auto& [path, values] : datasets) {
    const hsize_t length = values.size();
    const hid_t space = H5Screate_simple(1, &length, nullptr);
    const hid_t dataset =
        H5Dcreate2(file, path, H5T_NATIVE_DOUBLE, space, with_groups, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    H5Dclose(dataset);
    H5Sclose(space);
  }
  H5Pclose(with_groups);
  H5Fclose(file);
  return dir.Read("h5");
}

const std::string kScale = "param { name: 'shared' } scale_param { bias_term: true }";
const std::string kNet =
    Input("x", {1, 2}) + Op("Scale", "x", "block/a", kScale) + Op("Scale", "block/a", "y", kScale);

TEST(Hdf5, ReadsNestedNamesAndLeavesSharedWeightsToTheirFirstLayer) {
  Net net = Net::FromMemory(kNet, Bytes(Hdf5({{"data/block/a/0", {2, 3}},
                                              {"data/block/a/1", {1, 1}},
                                              {"data/y/1", {100, 200}}})));
  Set(*net.input_blobs()[0], {1, 1});
  EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(106, 212));
}

TEST(Hdf5, RefusesWhatDoesNotFit) {
  const auto error = [](const std::string& file) {
    return ErrorOf([&] { Net::FromMemory(kNet, Bytes(file)); });
  };
  const std::string no_bias = Hdf5({{"data/y/0", {2, 3}}});
  EXPECT_THAT(error(no_bias),
              HasSubstr("the file has 1 blobs of weights, but the prototxt needs 2"));
  EXPECT_THAT(error(no_bias.substr(0, 500)), HasSubstr("truncated"));
  EXPECT_THAT(error(Hdf5({{"model_weights/dense", {1}}})), HasSubstr(R"(no group "data")"));
  EXPECT_THAT(error(Hdf5({{"data/y/kernel", {1}}})), HasSubstr("LAYER/NUMBER"));
  EXPECT_THAT(ErrorOfLoading(no_bias), HasSubstr("swapped"));
}

TEST(Hdf5, SurvivesRandomDamage) {
  const std::string whole = Hdf5({{"data/block/a/0", {2, 3}}, {"data/block/a/1", {1, 1}}});
  Net net = Net::FromMemory(kNet);
  int refused = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    std::string file = whole;
    for (int changed = 0; changed < 2;) {
      char& byte = file[dice.Between(8, static_cast<int>(file.size()) - 1)];
      if (byte == 0) continue;  // Mostly padding.
      byte = static_cast<char>(dice.Between(0, 255));
      ++changed;
    }
    refused +=
        ErrorOf([&] { net.CopyTrainedLayersFrom(Bytes(file)); }).starts_with("<caffemodel>: ");
  }
  EXPECT_GT(refused, 100);
}

TEST(Hdf5, RefusesADatasetThatTheFileCannotHold) {
  constexpr std::uint64_t kLength = 777;
  std::string file = Hdf5({{"data/y/0", std::vector<double>(kLength)}});
  const std::string lengths = Raw<std::uint64_t>({kLength, kLength});  // Present and greatest.
  file.replace(file.find(lengths), lengths.size(), Raw<std::uint64_t>({INT_MAX, INT_MAX}));
  EXPECT_THAT(ErrorOf([&] { Net::FromMemory(kNet, Bytes(file)); }),
              ::testing::AnyOf(HasSubstr("claims 2147483647 values"), HasSubstr("is damaged")));
}

TEST(AskChild, TellsAResultFromAnErrorACrashAndAMissingProgram) {
  const auto ask = [](const std::string& script, const std::string& input) {
    return os::AskChild({"/bin/sh", "-c", script}, input);
  };
  const std::string large(100'000, 'x');
  EXPECT_EQ(ask("cat", Raw<std::size_t>({large.size(), 0}) + large), large);
  EXPECT_EQ(ErrorOf([&] { ask("cat", Raw<std::size_t>({2, 1}) + "no"); }), "no");
  EXPECT_EQ(ask("cat; kill -ALRM $$", Raw<std::size_t>({5, 0}) + "cut"), std::nullopt);
  EXPECT_THAT(ErrorOf([&] { ask("exit 127", "x"); }), HasSubstr("lacks a library"));
  EXPECT_THAT(ErrorOf([] { os::AskChild({"/no/such"}, "x"); }), HasSubstr("cannot start /no/such"));
}

/// A fork would run the handlers, and then HDF5 in a copy of a process whose locks may be taken.
TEST(Hdf5, IsReadWithoutAFork) {
  static bool forked = false;
  pthread_atfork([] { forked = true; }, nullptr, nullptr);
  Net::FromMemory(kNet, Bytes(Hdf5({{"data/block/a/0", {2, 3}}, {"data/block/a/1", {1, 1}}})));
  EXPECT_FALSE(forked);
}

}  // namespace
}  // namespace infer::test
