// What infer reads of a picture's file before OpenCV decodes it.

#include "src/vision/shared/picture_file.hpp"
#include "src/vision/shared/undecodable.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  std::string file(input);
  Refusal([&] {
    const int orientation = vision::MendPictureFile(file).orientation;
    Require(orientation >= 1 && orientation <= 8, "there is no such orientation");
  });
  Require(!vision::WhyUndecodable(input).empty(), "no cause is given");
}

}  // namespace infer::fuzz
