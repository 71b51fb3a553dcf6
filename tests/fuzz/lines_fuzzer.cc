// Plain text: labels, a list of pictures, and the value of CUDA_VISIBLE_DEVICES.

#include <algorithm>

#include "infer/io.hpp"
#include "src/core/printable.hpp"
#include "src/gpu/visible_devices.hpp"
#include "tests/fuzz/target.hpp"
#include "tools/classify/picture_list.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  const std::filesystem::path file = AsFile(input);
  Refusal([&] {
    for (const std::string& label : ReadLabels(file))
      Require(label.find_first_of("\r\n") == std::string::npos, "a label has two lines");
  });
  Refusal([&] {
    for (const pictures::Source& source : classify::ReadPictureList(file, "root", 10, "").sources)
      Require(source.truth >= 0 && source.truth < 10, "there is no such class");
  });

  const std::string printable = internal::Printable(input);
  Require(std::ranges::none_of(printable, [](unsigned char c) { return c < ' '; }) &&
              internal::Printable(printable) == printable,
          "the text is not printable");

  const gpu::VisibleDevices devices{std::string(input)};
  Require(!(devices.Setting() + devices.Mistake()).empty() && !devices.Meaning().empty(),
          "the setting is not explained");
}

}  // namespace infer::fuzz
