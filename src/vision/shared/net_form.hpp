#pragma once

// What the shapes and the layers of a network show about how it takes pictures. Nothing here runs
// a Forward.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "infer/net.hpp"

namespace infer::vision {

/// The first input. Throws if it is not for pictures.
const Blob& PictureInput(const Net& net);

/// Throws if there is a further input that would have to be fed. A data layer's labels need not be.
void RequireOneInput(Net& net);

/// The outputs, without losses and accuracies, or only `blob` if that is not empty.
std::vector<std::string> ResultBlobs(const Net& net, const std::string& blob);

/// Throws if ResultBlobs are several.
std::string OnlyResultBlob(const Net& net, const std::string& blob);

/// The index of the last layer that writes `blob`, looking through the Splits that Caffe inserts.
std::size_t WriterOf(const Net& net, const std::string& blob);

/// The name that the prototxt has for a top of one of those Splits. Any other name stays.
std::string BeforeSplit(const Net& net, const std::string& blob);

/// Whether it is SSD's DetectionOutput or one of YOLO's.
bool IsDetectionOutput(const Layer& layer);

/// Whether the blob has the shape that such a layer gives.
bool IsDetectionList(const Blob& blob);

/// The index of Faster R-CNN's last Proposal layer.
std::optional<std::size_t> FindProposal(const Net& net);

/// Whether the blob's first axis has that length.
bool HasRows(const Blob& blob, int rows);

/// Reshapes the network for that batch size, and returns whether its layers allow it.
bool TryBatch(Net& net, int batch);

/// The only batch size at which `blob` has a row for each picture, or 0 if any will do. Leaves the
/// network reshaped to that size, or to 1. `declared` is the size that it was built with.
int FindFixedBatch(Net& net, int declared, const std::string& blob);

}  // namespace infer::vision
