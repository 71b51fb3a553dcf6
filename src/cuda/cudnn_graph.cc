#include "src/cuda/cudnn_graph.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

// Later releases of cuDNN 9 deprecate a graph's handle and the rule for NaN. Earlier ones need
// them.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace infer::cuda {
namespace {

using gpu::ConvolutionSpec;
using gpu::Layout;

/// Puts the operations of a spec together. Each reads the result of the one before.
class GraphBuilder {
 public:
  explicit GraphBuilder(const ConvolutionSpec& spec)
      : spec_(spec),
        left_(1 + int{spec.fusion.residual} + int{spec.fusion.bias} + int{spec.fusion.relu}) {
    Convolve();
    if (spec.fusion.residual) Pointwise(CUDNN_POINTWISE_ADD, Stored(kZ, spec.z));
    if (spec.fusion.bias) {
      const std::int64_t channels = spec.y.dims[1];
      Pointwise(CUDNN_POINTWISE_ADD,
                Stored(kBias, {{1, channels, 1, 1}, {channels, 1, channels, channels}}));
    }
    if (spec.fusion.relu) Pointwise(CUDNN_POINTWISE_RELU_FWD, std::nullopt);
  }

  const std::vector<Descriptor>& operations() const { return operations_; }

 private:
  static Descriptor Tensor(std::int64_t id, const Layout& layout, cudnnDataType_t type) {
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .Set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
        .Set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
        .Set(CUDNN_ATTR_TENSOR_DIMENSIONS, layout.dims)
        .Set(CUDNN_ATTR_TENSOR_STRIDES, layout.strides)
        .Set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 16)
        .Set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, id >= kFirstVirtual)
        .Finalize();
  }

  Descriptor Stored(TensorId id, const Layout& layout) const {
    return Tensor(id, layout,
                  spec_.precision == Precision::kFp16 ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT);
  }

  /// The result of the next operation.
  const Descriptor& NextResult() {
    const auto [n, c, h, w] = spec_.y.dims;
    --left_;
    return results_.emplace_back(left_ == 0 ? Stored(kY, spec_.y)
                                            : Tensor(kFirstVirtual + left_,
                                                     {{n, c, h, w}, {h * w * c, 1, w * c, c}},
                                                     CUDNN_DATA_FLOAT));
  }

  void Convolve() {
    Descriptor convolution(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    convolution.Set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
        .Set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
        .Set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 2)
        .Set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, spec_.pad)
        .Set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, spec_.pad)
        .Set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, spec_.stride)
        .Set(CUDNN_ATTR_CONVOLUTION_DILATIONS, spec_.dilation)
        .Finalize();
    if (spec_.transposed) {
      operations_.emplace_back(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, convolution)
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, Stored(kX, spec_.x))
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, Stored(kW, spec_.w))
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, NextResult())
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, CUDNN_TYPE_FLOAT, 0.0F);
    } else {
      operations_.emplace_back(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, convolution)
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, Stored(kX, spec_.x))
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, Stored(kW, spec_.w))
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, NextResult())
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
          .Set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F);
    }
  }

  void Pointwise(cudnnPointwiseMode_t mode, const std::optional<Descriptor>& second) {
    Descriptor pointwise(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    pointwise.Set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .Set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
    if (mode == CUDNN_POINTWISE_RELU_FWD) {
      // Not every engine heeds this, so the check on the card feeds each plan a NaN.
      pointwise.Set(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION,
                    CUDNN_PROPAGATE_NAN);
      if (std::isfinite(spec_.fusion.relu_limit)) {
        pointwise.Set(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, CUDNN_TYPE_DOUBLE,
                      double{spec_.fusion.relu_limit});
      }
    }
    pointwise.Finalize();
    Descriptor& operation = operations_.emplace_back(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    operation.Set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, pointwise);
    operation.Set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, results_.back());
    if (second) operation.Set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, *second);
    operation.Set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, NextResult());
  }

  const ConvolutionSpec& spec_;
  int left_;  // Operations.
  std::vector<Descriptor> operations_;
  std::vector<Descriptor> results_;
};

}  // namespace

std::optional<Descriptor> BuildGraph(cudnnHandle_t handle, const ConvolutionSpec& spec) {
  std::vector<Descriptor> operations = GraphBuilder(spec).operations();
  if (!std::ranges::all_of(operations, &Descriptor::TryFinalize)) return std::nullopt;
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.Set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations);
  if (handle != nullptr) graph.Set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle);
  return graph.TryFinalize() ? std::optional(graph) : std::nullopt;
}

}  // namespace infer::cuda
