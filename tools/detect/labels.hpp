#pragma once

#include <map>
#include <string>

#include "tools/classify/common/program.hpp"

namespace detect {

/// By class.
using Labels = std::map<int, std::string>;

/// Reads the program's labels: SSD's label map if the name ends in .prototxt, and otherwise what
/// classify takes. Throws if they do not fit the classes of the network's DetectionOutput layer.
/// Where only the background's is missing, says so and leaves that class out.
Labels ReadLabels(const classify::Program& program, const classify::Arguments& arguments);

}  // namespace detect
