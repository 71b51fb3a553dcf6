// A calibration file, up to a Forward in int8.

#include <cstdlib>

#include "infer/net.hpp"
#include "infer/testing.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  constexpr std::string_view kModel = R"(
    input: "x" input_shape { dim: [1, 4, 3, 3] }
    layer { name: "a" type: "Convolution" bottom: "x" top: "a" convolution_param { num_output: 8 kernel_size: 1 } }
    layer { name: "b" type: "Convolution" bottom: "a" top: "b" convolution_param { num_output: 8 kernel_size: 2 group: 8 } }
    layer { name: "y" type: "Convolution" bottom: "b" top: "y" convolution_param { num_output: 16 kernel_size: 1 } })";
  setenv("INFER_INT8_LAYERS", "all", 1);
  Refusal([&] {
    Net net = Net::FromMemory(
        kModel, {}, {.threads = 1, .precision = Precision::kInt8, .calibration = AsFile(input)});
    SeedMissingWeights(net);
    SeedInputs(net, -1, 1);
    net.Forward();
  });
}

}  // namespace infer::fuzz
