#include <caffe/caffe.hpp>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

class MemoryData : public ::testing::Test {
 protected:
  /// Batches of one picture, of two channels and 1x2 pixels unless `side` is given.
  void Load(std::string_view transform, std::string_view side = "height: 1 width: 2") {
    const std::string fields =
        fmt::format("memory_data_param {{ batch_size: 1 channels: 2 {} }} transform_param {{ {} }}",
                    side, transform);
    net_ = std::make_unique<caffe::Net<float>>(
        dir_.Write("m", Op("MemoryData", "", "x label", fields) + Op("Power", "x", "y")),
        caffe::TEST);
    layer_ = boost::dynamic_pointer_cast<caffe::MemoryDataLayer<float>>(net_->layers()[0]);
  }

  /// The labels, and then the data.
  Floats Next() {
    Floats values;
    for (const caffe::Blob<float>* blob : net_->Forward())
      values.insert(values.end(), blob->cpu_data(), blob->cpu_data() + blob->count());
    return values;
  }

  /// Holds 0, 1, 2 and so on, the channels interleaved.
  static cv::Mat Counting(int rows, int columns) {
    cv::Mat picture;
    cv::Mat(Ramp(rows * columns * 2)).reshape(2, rows).convertTo(picture, CV_8U);
    return picture;
  }

  TempDir dir_;
  std::unique_ptr<caffe::Net<float>> net_;
  boost::shared_ptr<caffe::MemoryDataLayer<float>> layer_;
};

TEST_F(MemoryData, GoesRoundTheCallersArrays) {
  Load("scale: 100");
  EXPECT_THAT(ErrorOf([&] { Next(); }), HasSubstr("call Reset or AddMatVector"));
  Floats data = Ramp(8);
  Floats labels = {7, 8};
  layer_->Reset(data.data(), labels.data(), 2);
  EXPECT_THAT(Next(), ElementsAre(7, 0, 1, 2, 3));
  data[7] = -1;
  EXPECT_THAT(Next(), ElementsAre(8, 4, 5, 6, -1));
  EXPECT_THAT(Next(), ElementsAre(7, 0, 1, 2, 3));
  layer_->set_batch_size(2);
  EXPECT_THAT(ErrorOf([&] { Next(); }), HasSubstr("1 items are left for a batch of 2"));
  EXPECT_THAT(ErrorOf([&] { layer_->Reset(data.data(), labels.data(), 1); }),
              HasSubstr("not whole batches"));
  layer_->Reset(data.data(), labels.data(), 2);
  EXPECT_THAT(Next(), ElementsAre(7, 8, 0, 1, 2, 3, 4, 5, 6, -1));
}

TEST_F(MemoryData, TransformsPictures) {
  Load("mean_value: 1 mean_value: 2 scale: 10");
  const cv::Mat wide = Counting(2, 3);
  layer_->AddMatVector({Counting(1, 2), wide(cv::Rect(1, 1, 2, 1))}, {3, 4});
  EXPECT_THAT(Next(), ElementsAre(3, -10, 10, -10, 10));
  EXPECT_THAT(ErrorOf([&] { layer_->AddMatVector({Counting(1, 2)}, {0}); }),
              HasSubstr("have not all been used"));
  EXPECT_THAT(Next(), ElementsAre(4, 70, 90, 70, 90));

  EXPECT_THAT(ErrorOf([&] { layer_->AddMatVector({wide}, {0}); }),
              HasSubstr("2 channels of 2x3, but the layer needs 2 of 1x2"));
  EXPECT_THAT(ErrorOf([&] { layer_->AddMatVector({cv::Mat(1, 2, CV_32FC2)}, {0}); }),
              HasSubstr("not of 8 bits"));
}

TEST_F(MemoryData, CropsTheCentreOfPictureAndMean) {
  const std::string mean = dir_.Write("mean", BlobProto({1, 2, 3, 4}, Ramp(24, 100)));
  Load(fmt::format("crop_size: 1 mean_file: '{}'", mean), "height: 1 width: 1");
  EXPECT_THAT(ErrorOf([&] { layer_->AddMatVector({Counting(3, 3)}, {0}); }),
              HasSubstr("the size of the mean file"));
  layer_->AddMatVector({Counting(3, 4)}, {1});
  EXPECT_THAT(Next(), ElementsAre(1, 10 - 105, 11 - 117));
}

}  // namespace
}  // namespace infer::test
