// Weights, which take one way from memory and another from a file. The two must agree.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "infer/net.hpp"
#include "src/format/hdf5.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {
namespace {

/// The weights of "large" are long enough to be passed over when a file is skimmed.
constexpr char kNet[] = R"(
  layer { name: "x" type: "Input" top: "x" input_param { shape { dim: [1, 2] } } }
  layer { name: "a" type: "Scale" bottom: "x" top: "a" param { name: "s" } scale_param { bias_term: true } }
  layer { name: "y" type: "Scale" bottom: "a" top: "y" param { name: "s" } }
  layer { name: "y" type: "BatchNorm" bottom: "y" top: "y" }
  layer { name: "large" type: "InnerProduct" bottom: "y" top: "z" inner_product_param { num_output: 2050 bias_term: false } })";

/// The bits of all weights after `load`, or none if it is refused.
template <class Source>
std::vector<std::uint32_t> WeightsFrom(const Source& source) {
  Net net = Net::FromMemory(kNet, {}, {.threads = 1});
  const std::vector<std::string> missing = net.layers_without_weights();
  if (Refusal([&] { net.CopyTrainedLayersFrom(source); })) {
    Require(net.layers_without_weights() == missing, "a refused file has changed the net");
    return {};
  }
  std::vector<std::uint32_t> bits;
  for (const Layer* layer : net.layers()) {
    for (const Blob* weight : layer->blobs()) {
      for (const float value : weight->cpu_span())
        bits.push_back(std::bit_cast<std::uint32_t>(value));
    }
  }
  return bits;
}

}  // namespace

void Fuzz(std::string_view input) {
  if (format::IsHdf5(input)) return;  // That is for HDF5's own parser; see hdf5_test.cc.
  Require(WeightsFrom(std::as_bytes(std::span(input))) == WeightsFrom(AsFile(input)),
          "the file and its bytes give different weights");
}

}  // namespace infer::fuzz
