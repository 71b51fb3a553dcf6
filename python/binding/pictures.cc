// The parts of libinfer_vision that need no OpenCV. python/infer/_pictures.py adds those that do.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <new>
#include <optional>
#include <tuple>
#include <variant>

#include "python/binding/parts.hpp"
#include "python/binding/session.hpp"
#include "src/vision/shared/picture_file.hpp"
#include "src/vision/shared/recipe.hpp"
#include "src/vision/shared/undecodable.hpp"

namespace infer::python {
namespace {

using Path = std::filesystem::path;
using Floats = std::vector<float>;
using vision::Recipe;

/// What ReadPicture knows of a file beyond what OpenCV does.
nb::tuple ExaminePicture(const nb::bytes& contents) {
  std::string bytes(View(contents));
  const int orientation = vision::MendPictureFile(bytes).orientation;
  return nb::make_tuple(nb::bytes(bytes.data(), bytes.size()), orientation);
}

/// The settings that are given replace those of the files beside `model`, if there is one. Returns
/// the recipe, and the file of labels that lies there.
nb::tuple MakeRecipe(const Session& session, const std::optional<Path>& model,
                     const std::optional<std::variant<Path, Floats>>& mean,
                     const std::optional<Floats>& scale, std::optional<bool> rgb,
                     const std::optional<std::vector<int>>& resize) {
  ClassifierOptions options = model ? ReadSidecars(*model) : ClassifierOptions{};
  Preprocessing& settings = options.preprocessing;
  if (mean) {
    const Path* file = std::get_if<Path>(&*mean);
    settings.mean_file = file != nullptr ? *file : Path();
    settings.mean = file != nullptr ? Floats() : std::get<Floats>(*mean);
  }
  if (rgb) settings.channel_order = *rgb ? ChannelOrder::kRgb : ChannelOrder::kBgr;
  settings.scale = scale.value_or(settings.scale);
  settings.resize = resize.value_or(settings.resize);
  const Net& net = *session.net;
  return nb::make_tuple(
      Recipe::For(settings, net.input_transform(), *net.input_blobs().at(0)),
      options.labels_file.empty() ? std::nullopt : std::optional(options.labels_file));
}

/// What is pickled: all that it takes to apply a recipe where its files are not.
using State = std::tuple<int, std::vector<int>, int, Floats, Floats, int, int, int, Floats>;

State GetState(const Recipe& recipe) {
  const Preprocessing& settings = recipe.settings;
  return {static_cast<int>(settings.channel_order),
          settings.resize,
          static_cast<int>(settings.interpolation),
          settings.mean,
          settings.scale,
          recipe.channels,
          recipe.size.height,
          recipe.size.width,
          recipe.mean_planes};
}

void SetState(Recipe& recipe, const State& state) {
  const auto& [order, resize, interpolation, mean, scale, channels, height, width, planes] = state;
  const Preprocessing settings{static_cast<ChannelOrder>(order), resize,
                               static_cast<Interpolation>(interpolation), mean, scale};
  new (&recipe) Recipe{settings, channels, {height, width}, planes};
}

/// The height and the width to resize a picture to, and the first row and column of the crop.
nb::tuple Geometry(const Recipe& recipe, int height, int width) {
  const vision::Size scaled = recipe.SizeBeforeCrop({height, width});
  const vision::Size margins = recipe.Margins(scaled);
  return nb::make_tuple(scaled.height, scaled.width, margins.height, margins.width);
}

void Write(const Recipe& recipe, const nb::ndarray<const std::uint8_t, nb::c_contig>& picture,
           Session& session) {
  session.net->input_blobs().at(0)->Reshape(1, recipe.channels, recipe.size.height,
                                            recipe.size.width);
  WithoutGil([&] { recipe.Write({{picture.data(), picture.size()}}, *session.net); });
}

}  // namespace

void BindPictures(nb::module_& module) {
  module.def("examine_picture", ExaminePicture);
  module.def("why_undecodable",
             [](const nb::bytes& file) { return vision::WhyUndecodable(View(file)); });
  module.def("make_recipe", MakeRecipe, nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg().none(), nb::arg().none(), nb::arg().none());
  nb::class_<Recipe>(module, "Recipe")
      .def("shape",
           [](const Recipe& recipe) {
             return nb::make_tuple(recipe.channels, recipe.size.height, recipe.size.width);
           })
      .def("interpolation",
           [](const Recipe& recipe) { return static_cast<int>(recipe.settings.interpolation); })
      .def("geometry", Geometry)
      .def("write", Write)
      .def("__getstate__", GetState)
      .def("__setstate__", SetState);
}

}  // namespace infer::python
