// .npy and binaryproto files. What is read must survive being written and read again.

#include <cstring>

#include "infer/io.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  for (const auto read : {ReadNpy, ReadBinaryProto}) {
    Blob blob({7});
    if (Refusal([&] { read(AsFile(input), blob); })) {
      Require(blob.shape() == Shape{7}, "a refused file has changed the blob");
      continue;
    }
    const std::filesystem::path file = AsFile("");
    WriteNpy(file, blob);
    Blob again;
    ReadNpy(file, again);
    Require(again.shape() == blob.shape() &&
                std::memcmp(again.cpu_data(), blob.cpu_data(), blob.cpu_span().size_bytes()) == 0,
            "the array has changed");
  }
}

}  // namespace infer::fuzz
