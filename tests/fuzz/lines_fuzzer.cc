// Plain text: labels in each form and encoding, a list of pictures, and the value of
// CUDA_VISIBLE_DEVICES.

#include <algorithm>

#include "infer/io.hpp"
#include "src/core/printable.hpp"
#include "src/gpu/visible_devices.hpp"
#include "src/vision/shared/labels.hpp"
#include "tests/fuzz/target.hpp"
#include "tools/classify/picture_list.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  const std::filesystem::path file = AsFile(input);
  for (const char* encoding : {"", "gbk"}) {
    Refusal([&] {
      for (const std::string& label : ReadLabelFile(file, encoding).labels)
        Require(label.find_first_of("\r\n") == std::string::npos, "a label has two lines");
    });
  }
  // SSD's label map is known by its extension.
  static const std::filesystem::path label_map = ScratchFolder() / "labelmap.prototxt";
  if (!std::filesystem::is_symlink(label_map)) std::filesystem::create_symlink(file, label_map);
  Refusal([&] {
    Require(vision::Labels::ReadForDetector({{}, label_map, ""}, 10, 0).names.size() == 10,
            "a class has no label");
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
