// The parts of libinfer_vision that need no OpenCV, up to the network's input.
// python/infer/_pictures.py adds those that do.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <optional>

#include "python/binding/parts.hpp"
#include "python/binding/pictures.hpp"
#include "src/format/text_file.hpp"
#include "src/vision/shared/overrides.hpp"
#include "src/vision/shared/picture_file.hpp"
#include "src/vision/shared/recipe.hpp"
#include "src/vision/shared/settings.hpp"
#include "src/vision/shared/undecodable.hpp"

namespace infer::python {
namespace {

using Path = std::filesystem::path;
using vision::Overrides;
using vision::Recipe;

/// What ReadPicture knows of a file beyond what OpenCV does.
nb::tuple ExaminePicture(const nb::bytes& contents) {
  std::string bytes(View(contents));
  const int orientation = vision::MendPictureFile(bytes).orientation;
  return nb::make_tuple(nb::bytes(bytes.data(), bytes.size()), orientation);
}

/// The contents of the settings file that ReadSettings takes. Empty if there is none.
nb::bytes SettingsText(const std::optional<Path>& model, const std::string& preset) {
  std::string text;
  if (!preset.empty()) {
    text = vision::IsBuiltInPreset(preset) ? PresetText(preset) : format::ReadTextFile(preset);
  } else if (const Path file = model ? vision::FindSidecars(*model).settings : Path();
             !file.empty()) {
    text = format::ReadTextFile(file);
  }
  return nb::bytes(text.data(), text.size());
}

Settings ParseSettings(const nb::bytes& text) {
  vision::Sidecars none;
  return vision::ParseSettings(text.size() > 0 ? Params::Parse(View(text), "settings") : Params(),
                               none);
}

/// Crops or pads `scaled`, which a picture of this size has been resized to.
auto CutInput(const Recipe& recipe, const Picture& scaled, int height, int width) {
  const vision::Raster raster = RasterOf(scaled);
  const vision::Window window = recipe.Place({height, width}).input;
  auto input = NewArray<std::uint8_t>(window.size, raster.channels);
  vision::CopyWindow(raster, window, vision::kBorderGrey, input.data());
  return input;
}

void BindSettings(nb::module_& module) {
  nb::enum_<ChannelOrder>(module, "ChannelOrder")
      .value("bgr", ChannelOrder::kBgr)
      .value("rgb", ChannelOrder::kRgb);
  nb::enum_<Geometry>(module, "Geometry")
      .value("fill", Geometry::kFill)
      .value("letterbox", Geometry::kLetterbox)
      .value("own_size", Geometry::kOwnSize);
  nb::enum_<Interpolation>(module, "Interpolation")
      .value("linear", Interpolation::kLinear)
      .value("cubic", Interpolation::kCubic)
      .value("area", Interpolation::kArea)
      .value("nearest", Interpolation::kNearest);
  nb::class_<Overrides>(module, "Overrides")
      .def(nb::init<>())
      .def_rw("mean", &Overrides::mean)
      .def_rw("mean_file", &Overrides::mean_file)
      .def_rw("scale", &Overrides::scale)
      .def_rw("channel_order", &Overrides::channel_order)
      .def_rw("interpolation", &Overrides::interpolation)
      .def_rw("geometry", &Overrides::geometry)
      .def_rw("resize", &Overrides::resize)
      .def_rw("max_side", &Overrides::max_side)
      .def_rw("labels", &Overrides::labels)
      .def_rw("labels_file", &Overrides::labels_file)
      .def_rw("encoding", &Overrides::encoding)
      .def_rw("blob", &Overrides::blob)
      .def_rw("batch_size", &Overrides::batch_size)
      .def_rw("softmax", &Overrides::softmax)
      .def_rw("threshold", &Overrides::threshold)
      .def_rw("anchors", &Overrides::anchors)
      .def_rw("nms_threshold", &Overrides::nms_threshold)
      .def_rw("upscale", &Overrides::upscale)
      .def_rw("grey", &Overrides::grey)
      .def_rw("tile", &Overrides::tile);
  nb::class_<Settings>(module, "Settings")
      .def_static(
          "read",
          [](const std::optional<Path>& model, const std::string& preset) {
            return ReadSettings(model.value_or(Path()), preset);
          },
          nb::arg().none(), nb::arg())
      .def_static("text", SettingsText, nb::arg().none(), nb::arg())
      .def_static("parse", ParseSettings)
      .def("apply", [](Settings& settings, const Overrides& given) { given.ApplyTo(settings); });
}

}  // namespace

void BindPictures(nb::module_& module) {
  BindSettings(module);
  module.def("examine_picture", ExaminePicture);
  module.def("why_undecodable",
             [](const nb::bytes& file) { return vision::WhyUndecodable(View(file)); });
  nb::class_<Recipe>(module, "Recipe")
      .def_ro("channels", &Recipe::channels)
      .def_prop_ro("interpolation", [](const Recipe& self) { return self.settings.interpolation; })
      .def_prop_ro("mean", [](const Recipe& self) { return self.settings.mean; })
      .def_prop_ro("resize", [](const Recipe& self) { return self.settings.resize; })
      .def_prop_ro("has_mean_picture", [](const Recipe& self) { return !self.mean_planes.empty(); })
      .def("scaled_size",
           [](const Recipe& self, int height, int width) {
             const vision::Size scaled = self.Place({height, width}).scaled;
             return nb::make_tuple(scaled.height, scaled.width);
           })
      .def("cut_input", CutInput);
}

}  // namespace infer::python
