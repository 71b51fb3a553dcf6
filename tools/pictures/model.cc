#include "tools/pictures/model.hpp"

namespace pictures {

Model Model::Clone() const {
  return std::visit([](const auto& task) { return Model(task.Clone()); }, task_);
}

cv::Mat Model::Fit(const cv::Mat& picture) const {
  return std::visit(
      [&](const auto& task) {
        if constexpr (requires { task.Fit(picture); }) {
          return task.Fit(picture);
        } else {
          return picture;
        }
      },
      task_);
}

void Model::Show(const cv::Mat& fitted, cv::Size size, const std::function<void()>& look) {
  if (auto* classifier = std::get_if<infer::Classifier>(&task_)) {
    classifier->ExtractFitted({&fitted, 1});
  } else if (auto* detector = std::get_if<infer::Detector>(&task_)) {
    detector->DetectFitted({&fitted, 1}, {&size, 1});
  } else if (auto* segmenter = std::get_if<infer::Segmenter>(&task_)) {
    segmenter->SegmentFitted({&fitted, 1}, {&size, 1});
  } else {
    As<infer::PictureTransformer>().Transform(fitted, [&](double done) {
      if (done > 0) look();  // At the tile before.
    });
  }
  look();
}

std::string Model::Describe() const {
  return std::visit([](const auto& task) { return task.Describe(); }, task_);
}

const std::vector<std::string>& Model::warnings() const {
  return *std::visit([](const auto& task) { return &task.warnings(); }, task_);
}

int Model::batch_size() const {
  return std::visit(
      [](const auto& task) {
        if constexpr (requires { task.batch_size(); }) {
          return task.batch_size();
        } else {
          return 1;
        }
      },
      task_);
}

infer::Net& Model::net() {
  return *std::visit([](auto& task) { return &task.net(); }, task_);
}

const infer::Net& Model::net() const {
  return *std::visit([](const auto& task) { return &task.net(); }, task_);
}

}  // namespace pictures
