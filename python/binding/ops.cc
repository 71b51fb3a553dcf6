#include "python/binding/ops.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <variant>
#include <vector>

#include "python/binding/blobs.hpp"
#include "python/binding/parts.hpp"

namespace infer::python {
namespace {

using namespace nb::literals;
using Self = const OpsHandle&;

/// One number for both the height and the width, or one for each.
using Lengths = std::variant<int, std::array<int, 2>>;

std::array<int, 2> Pair(const Lengths& lengths) {
  const int* both = std::get_if<int>(&lengths);
  return both != nullptr ? std::array{*both, *both} : std::get<1>(lengths);
}

Ops& Open(Self self) {
  const std::shared_ptr<Ops*> ops = self.ops.lock();
  if (!ops) throw Error("Ops can be used only during the call of lower that they were given to");
  return **ops;
}

/// An infer.Blob itself, or a copy of anything that NumPy takes for an array. Null for None.
std::shared_ptr<const Blob> ToBlob(nb::handle values) {
  if (values.is_none()) return nullptr;
  if (nb::hasattr(values, "_handle"))
    return {std::shared_ptr<void>(), &Living(nb::cast<BlobHandle>(values.attr("_handle")))};
  const auto array = nb::cast<nb::ndarray<const float, nb::c_contig>>(
      nb::module_::import_("numpy").attr("asarray")(values, "float32", "C"));
  auto blob = std::make_shared<Blob>(Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()));
  std::copy_n(array.data(), blob->count(), blob->mutable_cpu_data());
  return blob;
}

template <class... Arguments>
auto Method(Tensor (Ops::*method)(Arguments...)) {
  return [method](Self self, Arguments... arguments) { return (Open(self).*method)(arguments...); };
}

void BindPool(nb::class_<OpsHandle>& ops, const char* name,
              Tensor (Ops::*pool)(const Tensor&, const PoolingOptions&)) {
  ops.def(
      name,
      [pool](Self self, const Tensor& x, const Lengths& kernel, const Lengths& stride,
             const Lengths& pad, bool round_up) {
        return (Open(self).*pool)(x, {Pair(kernel), Pair(stride), Pair(pad), round_up});
      },
      "x"_a, "kernel"_a, nb::kw_only(), "stride"_a = 1, "pad"_a = 0, "round_up"_a = true);
}

Tensor Convolution(Self self, const Tensor& x, nb::handle weights, nb::handle bias,
                   const Lengths& stride, const Lengths& pad, const Lengths& dilation, int groups,
                   bool transposed) {
  return Open(self).Convolution(x, *ToBlob(weights), ToBlob(bias).get(),
                                {Pair(stride), Pair(pad), Pair(dilation), groups, transposed});
}

Tensor InnerProduct(Self self, const Tensor& x, nb::handle weights, nb::handle bias,
                    bool inputs_first) {
  return Open(self).InnerProduct(x, *ToBlob(weights), ToBlob(bias).get(), inputs_first);
}

}  // namespace

void BindOps(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor", "Stands for an array that a forward will compute.")
      .def_prop_ro("shape", [](const Tensor& x) { return nb::tuple(nb::cast(x.shape())); })
      .def("reshaped", &Tensor::Reshaped, "shape"_a);

  nb::class_<OpsHandle> ops(module, "Ops", "The operations in which a layer describes itself.");
  ops.def(
         "constant", [](Self self, nb::handle x) { return Open(self).Constant(*ToBlob(x)); },
         "values"_a)
      .def("convolution", Convolution, "x"_a, "weights"_a, "bias"_a = nb::none(), nb::kw_only(),
           "stride"_a = 1, "pad"_a = 0, "dilation"_a = 1, "groups"_a = 1, "transposed"_a = false)
      .def("inner_product", InnerProduct, "x"_a, "weights"_a, "bias"_a = nb::none(), nb::kw_only(),
           "inputs_first"_a = false)
      .def("add", Method(&Ops::Add), "a"_a, "b"_a, "a_factor"_a = 1.0, "b_factor"_a = 1.0)
      .def("multiply", Method(&Ops::Multiply), "a"_a, "b"_a)
      .def("maximum", Method(&Ops::Maximum), "a"_a, "b"_a)
      .def("linear", Method(&Ops::Linear), "x"_a, "scale"_a, "shift"_a = 0.0)
      .def("relu", Method(&Ops::Relu), "x"_a, "negative_slope"_a = 0.0)
      .def("clip", Method(&Ops::Clip), "x"_a, "low"_a, "high"_a)
      .def("elu", Method(&Ops::Elu), "x"_a, "alpha"_a = 1.0)
      .def("sigmoid", Method(&Ops::Sigmoid), "x"_a)
      .def("tanh", Method(&Ops::Tanh), "x"_a)
      .def("exp", Method(&Ops::Exp), "x"_a)
      .def("log", Method(&Ops::Log), "x"_a)
      .def("power", Method(&Ops::Power), "x"_a, "exponent"_a)
      .def("softplus", Method(&Ops::Softplus), "x"_a)
      .def("threshold", Method(&Ops::Threshold), "x"_a, "threshold"_a = 0.0)
      .def("softmax", Method(&Ops::Softmax), "x"_a, "axis"_a)
      .def("permute", Method(&Ops::Permute), "x"_a, "order"_a)
      .def("slice", Method(&Ops::Slice), "x"_a, "axis"_a, "begin"_a, "end"_a)
      .def(
          "concat",
          [](Self self, const std::vector<Tensor>& parts, int axis) {
            return Open(self).Concat(parts, axis);
          },
          "parts"_a, "axis"_a);
  BindPool(ops, "max_pool", &Ops::MaxPool);
  BindPool(ops, "average_pool", &Ops::AveragePool);
}

}  // namespace infer::python
