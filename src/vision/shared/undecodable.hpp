#pragma once

#include <string>
#include <string_view>

namespace infer::vision {

/// The error for a file of which OpenCV made nothing. It names the format, if that shows.
std::string WhyUndecodable(std::string_view file);

}  // namespace infer::vision
