#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "infer/settings.hpp"
#include "src/core/boxes.hpp"
#include "src/vision/shared/batch_runner.hpp"

namespace infer::vision {

using internal::Box;

/// Something that a network has found. Positions are in the input's pixels.
struct Found {
  int index;
  float score;
  Box box;
  std::vector<std::array<float, 2>> landmarks{};
};

/// Reads the boxes out of one kind of detector's outputs. Immutable, so clones share it.
class BoxDecoder {
 public:
  /// What a decoder has learnt from the network.
  struct Form {
    /// For people, such as "YOLO v3".
    std::string name{};

    /// Those to read, in the order that Decode expects.
    std::vector<std::string> blobs{};

    /// With the background, or 0 if the network does not show it.
    int classes = 0;

    /// The class that is never reported, or -1.
    int background = 0;

    /// Whether the network has dropped overlapping boxes by itself.
    bool suppressed = false;
  };

  virtual ~BoxDecoder() = default;

  /// Whatever scores `threshold` or more in one picture's `outputs`, in any order.
  virtual std::vector<Found> Decode(const Outputs& outputs, const Placement& placement,
                                    float threshold) const = 0;

  const Form& form() const { return form_; }

 protected:
  Form form_;
};

using DecoderPointer = std::shared_ptr<const BoxDecoder>;

// Each takes a network that has been reshaped for one picture, and the `blobs` that hold its
// results. It throws if those do not fit the decoding.

/// For rows as a DetectionOutput layer gives them.
DecoderPointer MakeListDecoder(const Net& net, const std::string& blob);

/// For Faster R-CNN and R-FCN. `proposal` is the index of the layer that gives the regions.
DecoderPointer MakeRegionDecoder(const Net& net, const std::vector<std::string>& blobs,
                                 std::size_t proposal);

DecoderPointer MakeYoloDecoder(const Net& net, const std::vector<std::string>& blobs,
                               const BoxDecoding& decoding);
DecoderPointer MakePriorDecoder(const Net& net, const std::vector<std::string>& blobs,
                                const BoxDecoding& decoding);
DecoderPointer MakeRetinaFaceDecoder(const Net& net, const std::vector<std::string>& blobs,
                                     const BoxDecoding& decoding);

/// Throws an Error that says what `name` `needs`, what the network gives, and what to try instead.
[[noreturn]] void FailToDecode(const Net& net, const std::vector<std::string>& blobs,
                               const std::string& name, const std::string& needs);

/// The factor by which Faster R-CNN's picture was resized, as its second input has it.
inline float ResizeFactor(const Placement& placement) {
  return static_cast<float>(placement.scaled.height) / static_cast<float>(placement.picture.height);
}

}  // namespace infer::vision
