#pragma once

#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "infer/classifier.hpp"
#include "infer/detector.hpp"
#include "infer/picture_transformer.hpp"
#include "infer/segmenter.hpp"

namespace pictures {

/// One of the library's classes that run a network on pictures, for the code that serves them all.
class Model {
 public:
  using Any =
      std::variant<infer::Classifier, infer::Detector, infer::Segmenter, infer::PictureTransformer>;

  explicit Model(Any task) : task_(std::move(task)) {}

  template <class Task>
  bool Is() const {
    return std::holds_alternative<Task>(task_);
  }

  template <class Task>
  Task& As() {
    return std::get<Task>(task_);
  }

  template <class Task>
  const Task& As() const {
    return std::get<Task>(task_);
  }

  Model Clone() const;

  /// Thread-safe. A PictureTransformer takes the picture as it is.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// Runs one result of Fit, and calls `look` after each Forward. `size` is the whole picture's.
  void Show(const cv::Mat& fitted, cv::Size size, const std::function<void()>& look);

  std::string Describe() const;
  const std::vector<std::string>& warnings() const;
  int batch_size() const;
  infer::Net& net();
  const infer::Net& net() const;

 private:
  Any task_;
};

}  // namespace pictures
