// Prints the class that the embedded model (models/fashion) gives a picture. It is an ordinary
// program for OpenCV's dnn module, but for the two lines that are marked.

#include <infer/dnn.hpp>  // Added.
#include <iostream>
#include <opencv2/dnn.hpp>
#include <opencv2/imgcodecs.hpp>
#include <vector>

using namespace cv;
using namespace infer::dnn;  // Was cv::dnn.

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: best_class PROTOTXT CAFFEMODEL PICTURE\n";
    return 2;
  }
  Net net = readNetFromCaffe(argv[1], argv[2]);
  net.setPreferableBackend(DNN_BACKEND_OPENCV);
  net.setPreferableTarget(DNN_TARGET_CPU);

  const Mat picture = imread(argv[3], IMREAD_GRAYSCALE);
  if (picture.empty()) {
    std::cerr << argv[3] << ": cannot be read as a picture\n";
    return 1;
  }
  net.setInput(blobFromImage(picture, 0.0111, Size(28, 28), Scalar(73)));
  const Mat scores = net.forward();

  double score = 0;
  Point best;
  minMaxLoc(scores.reshape(1, 1), nullptr, &score, nullptr, &best);
  std::vector<double> layer_ticks;
  const double milliseconds = 1e3 * net.getPerfProfile(layer_ticks) / getTickFrequency();
  std::cout << "class " << best.x << " with score " << score << ", in " << milliseconds << " ms\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
