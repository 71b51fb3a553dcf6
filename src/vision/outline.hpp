#pragma once

#include <string_view>

namespace infer::vision {

/// Throws for a picture's file that is not to be decoded: an empty one, a JPEG or PNG that stops
/// before its end marker, and a JPEG, PNG or TIFF that claims more pixels than the limit. Whatever
/// follows an end marker is ignored, since cameras put videos and other pictures there.
void CheckOutline(std::string_view file);

}  // namespace infer::vision
