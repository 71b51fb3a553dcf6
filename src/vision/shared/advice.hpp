#pragma once

#include <string>
#include <vector>

#include "infer/net.hpp"

namespace infer::vision {

/// For the end of an error about a network of the wrong kind: the program that its outputs, or
/// `blob`, seem to call for. It begins with "; ", or is empty.
std::string Advice(const Net& net, const std::string& blob);

/// `"boxes" (1x4420x4), "scores" (1x4420x2)`.
std::string NamesWithShapes(const Net& net, const std::vector<std::string>& blobs);

/// Whether no more than one axis is longer than 1, from `first_axis` on.
bool IsOneList(const Blob& blob, int first_axis);

}  // namespace infer::vision
