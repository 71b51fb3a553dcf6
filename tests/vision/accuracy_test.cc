#include <zlib.h>

#include <cstdlib>
#include <iostream>

#include "infer/calibrator.hpp"
#include "tests/vision/support.hpp"

namespace infer::vision_test {
namespace {

constexpr int kPictures = 10'000;
constexpr int kSide = 28;

/// The `size` bytes after the header of an IDX file, or none if the file is absent.
std::vector<unsigned char> ReadIdx(const std::string& name, int header, int size) {
  gzFile file = gzopen(("/usr/share/datasets/fashion-mnist/" + name).c_str(), "rb");
  if (file == nullptr) return {};
  std::vector<unsigned char> bytes(size);
  EXPECT_EQ(gzseek(file, header, SEEK_SET), header);
  EXPECT_EQ(gzread(file, bytes.data(), size), size);
  gzclose(file);
  return bytes;
}

std::vector<cv::Mat> ReadPictures(const std::string& name, int count) {
  std::vector<unsigned char> pixels = ReadIdx(name, 16, count * kSide * kSide);
  std::vector<cv::Mat> pictures;
  for (std::size_t first = 0; first < pixels.size(); first += std::size_t{kSide} * kSide)
    pictures.push_back(cv::Mat(kSide, kSide, CV_8U, &pixels[first]).clone());
  return pictures;
}

class EmbeddedModel : public testing::Test {
 protected:
  void SetUp() override {
    if (pictures_.empty() || classes_.empty())
      GTEST_SKIP() << "install dataset-fashion-mnist to run this";
  }

  static Classifier Load(const NetOptions& options = {}) {
    const std::string model = Fashion("deploy.prototxt");
    return Classifier(Net(model, Fashion("weights.caffemodel"), options), ReadSidecars(model));
  }

  int CountRight(Classifier& classifier) const {
    const auto rankings = classifier.ClassifyBatch(pictures_, 1);
    int right = 0;
    for (int i = 0; i < kPictures; ++i) right += rankings.at(i)[0].index == classes_[i] ? 1 : 0;
    std::cout << right << " of " << kPictures << " are right\n";
    EXPECT_GT(classifier.batch_size(), 1)
        << "rounding was taken for pictures that affect each other";
    return right;
  }

  std::vector<cv::Mat> pictures_ = ReadPictures("t10k-images-idx3-ubyte.gz", kPictures);
  std::vector<unsigned char> classes_ = ReadIdx("t10k-labels-idx1-ubyte.gz", 8, kPictures);
};

TEST_F(EmbeddedModel, IsRightOnNineTenthsOfTheTestSet) {
  Classifier classifier = Load();
  EXPECT_GE(CountRight(classifier), kPictures * 9 / 10);
}

TEST_F(EmbeddedModel, LosesAtMostHalfAPointInInt8) {
  Classifier fp32 = Load();
  Calibrator calibrator(fp32.net());
  for (const cv::Mat& picture : ReadPictures("train-images-idx3-ubyte.gz", 256)) {
    fp32.Classify(picture);
    calibrator.Add(fp32.net());
  }
  const Scratch scratch;
  const CalibrationReport report = calibrator.Save(scratch.Path("ranges"));
  std::cout << report.Describe() << '\n';
  EXPECT_FALSE(report.int8_layers.empty());
  setenv("INFER_INT8_LAYERS", "all", 1);  // Whether or not they gain on this machine.
  Classifier int8 = Load({.precision = Precision::kInt8, .calibration = scratch.Path("ranges")});
  unsetenv("INFER_INT8_LAYERS");
  const int right = CountRight(fp32);
  EXPECT_GE(CountRight(int8), right - kPictures / 200);
}

}  // namespace
}  // namespace infer::vision_test
