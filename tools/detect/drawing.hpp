#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "tools/classify/common/pictures.hpp"
#include "tools/detect/detections.hpp"

namespace detect {

/// The file for each picture's drawing, by the picture's name. `target` is that file if there is
/// `one_file` and it does not name a folder. Otherwise it is a folder, which this makes, with the
/// sources' subfolders. Throws if a drawing would replace a picture or another drawing.
std::map<std::string, std::filesystem::path> PlaceDrawings(
    const std::filesystem::path& target, std::span<const classify::Source> sources, bool one_file);

/// Writes `picture` with a labelled box for each of `found`, in the format that `file` names.
void Draw(const std::filesystem::path& picture, std::span<const Detection> found,
          const std::filesystem::path& file);

}  // namespace detect
