#include "tools/detect/drawing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <ranges>
#include <set>
#include <system_error>
#include <vector>

#include "infer/error.hpp"
#include "tools/common/output.hpp"

namespace detect {
namespace {

namespace fs = std::filesystem;

/// Blue, green and red. All are light enough for black text.
cv::Scalar ColourOf(int index) {
  static const std::array<cv::Scalar, 7> colours = {{{255, 255, 255},
                                                     {80, 230, 80},
                                                     {0, 170, 255},
                                                     {255, 200, 80},
                                                     {255, 140, 255},
                                                     {60, 240, 255},
                                                     {130, 130, 255}}};
  return colours[static_cast<unsigned>(index) % colours.size()];
}

/// Above the box, or wherever nearby it stays inside the picture.
void DrawCaption(cv::Mat& canvas, const Detection& detection, int stroke) {
  constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
  const std::string text = fmt::format("{} {:.2f}", detection.label, detection.score);
  const double scale = 0.35 * stroke;
  int descent = 0;
  const cv::Size letters = cv::getTextSize(text, kFont, scale, stroke, &descent);
  const cv::Size size = letters + cv::Size(4 * stroke, descent + 2 * stroke);
  const cv::Point corner(std::max(0, std::min(detection.box.x, canvas.cols - size.width)),
                         std::max(0, detection.box.y - size.height));
  // Translucent, since in a crowd it lies over the neighbours.
  const cv::Mat ground = canvas(cv::Rect(corner, size) & cv::Rect({}, canvas.size()));
  const cv::Mat colour(ground.size(), ground.type(), ColourOf(detection.index));
  cv::addWeighted(ground, 0.35, colour, 0.65, 0, ground);
  cv::putText(canvas, text, corner + cv::Point(2 * stroke, letters.height + 2 * stroke), kFont,
              scale, cv::Scalar(), stroke, cv::LINE_AA);
}

/// The same for all names of one file, whether or not it exists yet.
fs::path Identity(const fs::path& file) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(file, error);
  return error ? file : resolved;
}

}  // namespace

std::map<std::string, fs::path> PlaceDrawings(const fs::path& target,
                                              std::span<const classify::Source> sources,
                                              bool one_file) {
  std::error_code error;
  const bool is_folder = fs::is_directory(target, error) || !target.has_extension() ||
                         (!one_file && !classify::HasPictureExtension(target));
  if (!is_folder && !one_file) {
    throw infer::Error(target.string() + ": for several pictures, give -draw a folder");
  }
  if (!is_folder && !cv::haveImageWriter(target.string())) {
    throw infer::Error(target.string() + ": cannot write this format; try .png or .jpg");
  }

  std::set<fs::path> pictures;
  for (const classify::Source& source : sources) pictures.insert(Identity(source.name));
  std::map<std::string, fs::path> files;
  std::map<fs::path, std::string> owners;
  for (const classify::Source& source : sources) {
    if (!source.error.empty()) continue;
    fs::path file =
        is_folder ? target / source.subfolder / fs::path(source.name).filename() : target;
    if (!cv::haveImageWriter(file.string())) file += ".png";
    if (pictures.contains(Identity(file))) {
      throw infer::Error(file.string() + ": the drawing would replace this picture");
    }
    const std::string& owner = owners.emplace(file, source.name).first->second;
    if (owner != source.name) {
      throw infer::Error(
          fmt::format("{} and {} would both be drawn to {}", owner, source.name, file.string()));
    }
    files[source.name] = file;
  }

  if (!is_folder) return files;
  std::set<fs::path> folders = {target};
  for (const auto& [picture, file] : files) folders.insert(file.parent_path());
  for (const fs::path& folder : folders) {
    if (!fs::create_directories(folder, error) && error)
      throw infer::Error(folder.string() + ": cannot make the folder: " + error.message());
  }
  return files;
}

void Draw(const fs::path& picture, std::span<const Detection> found, const fs::path& file) {
  // Strokes grow with the picture, so that they look alike once it is shrunk to fit a screen.
  constexpr int kPixelsPerStroke = 700;
  cv::Mat canvas = infer::ReadPicture(picture);
  const int stroke = std::max(1, std::max(canvas.cols, canvas.rows) / kPixelsPerStroke);

  // Captions cover boxes, and the best comes out on top.
  for (const Detection& detection : std::views::reverse(found)) {
    cv::rectangle(canvas, detection.box, ColourOf(detection.index), 2 * stroke);
  }
  for (const Detection& detection : std::views::reverse(found)) {
    DrawCaption(canvas, detection, stroke);
  }

  const std::string format = file.extension();
  if (format == ".pgm" || format == ".pbm") cv::cvtColor(canvas, canvas, cv::COLOR_BGR2GRAY);
  std::vector<unsigned char> bytes;
  if (!cv::imencode(format, canvas, bytes)) {
    throw infer::Error(file.string() + ": cannot encode the picture in this format");
  }
  infer::cli::DraftFile draft(file);
  draft.Write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  draft.Publish();
}

}  // namespace detect
