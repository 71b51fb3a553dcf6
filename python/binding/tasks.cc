// What Classifier and its like do between a fitted picture and their result. The classes of
// python/infer/_vision.py each hold one of these, and a Net.

#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>

#include "python/binding/parts.hpp"
#include "python/binding/pictures.hpp"
#include "python/binding/session.hpp"
#include "src/vision/shared/classification.hpp"
#include "src/vision/shared/detection.hpp"
#include "src/vision/shared/segmentation.hpp"
#include "src/vision/shared/transformation.hpp"

namespace infer::python {
namespace {

using Pictures = std::vector<Picture>;
using Sizes = std::vector<std::array<int, 2>>;

/// What `work` returns for the session's Net.
template <class Work>
auto WithNet(Session& session, nb::handle host, const Work& work) {
  std::vector<decltype(work(*session.net))> result;  // It need not have a default.
  session.Run(host, [&] {
    session.views->BeforeForward();
    result.push_back(work(*session.net));
  });
  return std::move(result[0]);
}

std::vector<vision::Raster> RastersOf(const Pictures& pictures) {
  std::vector<vision::Raster> rasters;
  std::ranges::transform(pictures, std::back_inserter(rasters), RasterOf);
  return rasters;
}

std::vector<vision::Size> SizesOf(const Sizes& pairs) {
  std::vector<vision::Size> sizes;
  for (const auto& [height, width] : pairs) sizes.push_back({height, width});
  return sizes;
}

template <class Task, class Options>
nb::class_<Task> BindTask(nb::module_& module, const char* name, Options Settings::* options) {
  nb::class_<Task> task(module, name);
  task.def_static("open",
                  [options](Session& session, nb::handle host, const Settings& settings) {
                    return WithNet(session, host,
                                   [&](Net& net) { return Task::For(net, settings.*options); });
                  })
      .def("copy", [](const Task& self) { return self; })
      .def("describe", &Task::Describe);
  if constexpr (requires { &Task::runner; }) {
    task.def("recipe", [](const Task& self) { return self.runner.recipe(); })
        .def("warnings", [](const Task& self) { return Texts(self.labels.warnings); })
        .def("labels", [](const Task& self) { return Texts(self.labels.names); })
        .def("batch_size", [](const Task& self) { return self.runner.batch_size(); });
  } else {
    task.def("recipe", [](const Task& self) { return self.recipe; })
        .def("warnings", [](const Task& self) { return Texts(self.warnings); });
  }
  return task;
}

/// A list of lists of what `convert` makes.
template <class Item, class Convert>
nb::list ForEachPicture(const std::vector<std::vector<Item>>& results, const Convert& convert) {
  nb::list all;
  for (const std::vector<Item>& items : results) {
    nb::list converted;
    for (const Item& item : items) converted.append(convert(item));
    all.append(converted);
  }
  return all;
}

nb::list Classify(vision::Classification& task, Session& session, nb::handle host,
                  const Pictures& fitted, int top) {
  const auto rankings =
      WithNet(session, host, [&](Net& net) { return task.Classify(net, RastersOf(fitted), top); });
  return ForEachPicture(rankings, [](const Prediction& one) {
    return nb::make_tuple(one.index, one.score, one.label);
  });
}

nb::list Detect(vision::ObjectDetection& task, Session& session, nb::handle host,
                const Pictures& fitted, const Sizes& sizes) {
  const auto found = WithNet(
      session, host, [&](Net& net) { return task.Detect(net, RastersOf(fitted), SizesOf(sizes)); });
  return ForEachPicture(found, [](const vision::Object& one) {
    return nb::make_tuple(one.index, one.score, one.label, one.box, one.landmarks);
  });
}

nb::list Segment(vision::PixelClassification& task, Session& session, nb::handle host,
                 const Pictures& fitted, const Sizes& pairs) {
  const std::vector<vision::Size> sizes = SizesOf(pairs);
  std::vector<nb::ndarray<nb::numpy, std::uint16_t>> arrays;
  std::vector<std::uint16_t*> maps;
  maps.reserve(sizes.size());
  for (const vision::Size size : sizes)
    maps.push_back(arrays.emplace_back(NewArray<std::uint16_t>(size, 1)).data());
  const auto shares = WithNet(
      session, host, [&](Net& net) { return task.Segment(net, RastersOf(fitted), sizes, maps); });
  nb::list results;
  for (std::size_t i = 0; i < shares.size(); ++i)
    results.append(nb::make_tuple(arrays[i], shares[i]));
  return results;
}

/// The sizes of the input and of the result, whether that starts as the picture, and its channels.
nb::tuple PlanTransform(const vision::Transformation& task, int height, int width) {
  const auto [input, result] = task.SizesFor({height, width});
  return nb::make_tuple(nb::make_tuple(input.height, input.width),
                        nb::make_tuple(result.height, result.width), task.keeps_colour,
                        task.result_channels());
}

void Transform(const vision::Transformation& task, Session& session, nb::handle host,
               const Picture& input, const nb::ndarray<std::uint8_t, nb::c_contig>& result) {
  session.Run(host, [&] {
    session.views->BeforeForward();
    task.Transform(*session.net, RasterOf(input), result.data(), [](double) { CheckSignals(); });
  });
}

}  // namespace

void BindTasks(nb::module_& module) {
  BindTask<vision::Classification>(module, "Classification", &Settings::classifier)
      .def("classify", Classify);
  BindTask<vision::ObjectDetection>(module, "ObjectDetection", &Settings::detector)
      .def("detect", Detect);
  BindTask<vision::PixelClassification>(module, "PixelClassification", &Settings::segmenter)
      .def("segment", Segment);
  BindTask<vision::Transformation>(module, "Transformation", &Settings::transformer)
      .def("plan", PlanTransform)
      .def("transform", Transform);
}

}  // namespace infer::python
