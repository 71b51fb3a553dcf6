// What infer reads of a picture's file before OpenCV decodes it.

#include "src/vision/outline.hpp"
#include "src/vision/tiff_tags.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  Refusal([&] { vision::CheckOutline(input); });
  const int orientation = vision::WebpOrientation(input);
  Require(orientation >= 1 && orientation <= 8, "there is no such orientation");
  std::string marked(input);
  vision::MarkTiffAlphaAsApplied(marked);
}

}  // namespace infer::fuzz
