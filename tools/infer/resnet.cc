#include "tools/infer/resnet.hpp"

#include <fmt/format.h>

#include <numeric>
#include <string_view>

namespace infer::tool {
namespace {

/// Writes layers. Each method returns the name of the blob that it made.
class Writer {
 public:
  std::string Layer(const std::string& name, std::string_view type, const std::string& bottom,
                    std::string_view fields = "", bool in_place = false) {
    const std::string& top = in_place ? bottom : name;
    text += fmt::format("layer {{ name: '{}' type: '{}' bottom: '{}' top: '{}' {} }}\n", name, type,
                        bottom, top, fields);
    return top;
  }

  std::string Relu(const std::string& blob) {
    return Layer(blob + "_relu", "ReLU", blob, "", true);
  }

  std::string NormalizedConvolution(const std::string& name, const std::string& bottom, int outputs,
                                    int kernel, int stride) {
    Layer(name, "Convolution", bottom,
          fmt::format("convolution_param {{ num_output: {} kernel_size: {} stride: {} pad: {} "
                      "bias_term: false }}",
                      outputs, kernel, stride, kernel / 2));
    Layer(name + "_bn", "BatchNorm", name, "", true);
    return Layer(name + "_scale", "Scale", name, "scale_param { bias_term: true }", true);
  }

  std::string Bottleneck(const std::string& name, const std::string& bottom, int width, int stride,
                         bool project) {
    const std::string shortcut =
        project ? NormalizedConvolution(name + "_branch1", bottom, 4 * width, 1, stride) : bottom;
    std::string x = Relu(NormalizedConvolution(name + "_branch2a", bottom, width, 1, stride));
    x = Relu(NormalizedConvolution(name + "_branch2b", x, width, 3, 1));
    x = NormalizedConvolution(name + "_branch2c", x, 4 * width, 1, 1);
    return Relu(Layer(name, "Eltwise", shortcut, fmt::format("bottom: '{}'", x)));
  }

  std::string text;
};

}  // namespace

std::string ResNetPrototxt(const std::array<int, 4>& blocks) {
  Writer net{
      fmt::format("name: 'ResNet-{}' input: 'data' input_shape {{ dim: [1, 3, 224, 224] }}\n",
                  3 * std::reduce(blocks.begin(), blocks.end()) + 2)};
  std::string x = net.Relu(net.NormalizedConvolution("conv1", "data", 64, 7, 2));
  x = net.Layer("pool1", "Pooling", x, "pooling_param { kernel_size: 3 stride: 2 }");
  for (int stage = 0; stage < 4; ++stage) {
    for (int block = 0; block < blocks[stage]; ++block) {
      const std::string letter =
          block < 26 ? fmt::format("{:c}", 'a' + block) : fmt::format("z{}", block);
      x = net.Bottleneck(fmt::format("res{}{}", stage + 2, letter), x, 64 << stage,
                         stage > 0 && block == 0 ? 2 : 1, block == 0);
    }
  }
  x = net.Layer("pool5", "Pooling", x, "pooling_param { pool: AVE global_pooling: true }");
  x = net.Layer("fc1000", "InnerProduct", x, "inner_product_param { num_output: 1000 }");
  net.Layer("prob", "Softmax", x);
  return net.text;
}

}  // namespace infer::tool
