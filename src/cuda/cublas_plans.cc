#include "src/cuda/cublas_plans.hpp"

#include <cstdint>
#include <utility>

#include "src/cuda/context.hpp"
#include "src/cuda/errors.hpp"

namespace infer::cuda {
namespace {

constexpr int kMostAlgorithms = 8;

/// What NVIDIA recommends for its largest cards. Most algorithms take none of it.
constexpr std::uint64_t kMostWorkspaceBytes = std::uint64_t{32} << 20;

template <auto kDestroy, class Handle>
Matmul::Shared<Handle> Own(Handle handle) {
  return {handle, [](Handle own) {
            if (!MustLeaveHandles()) kDestroy(own);
          }};
}

template <class T>
void Set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name, const T& value) {
  Check(cublasLtMatmulDescSetAttribute(operation, name, static_cast<const void*>(&value),
                                       sizeof value),
        "cublasLtMatmulDescSetAttribute");
}

template <class T>
void Set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name, const T& value) {
  Check(cublasLtMatrixLayoutSetAttribute(layout, name, &value, sizeof value),
        "cublasLtMatrixLayoutSetAttribute");
}

template <class T>
void Set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t name,
         const T& value) {
  Check(cublasLtMatmulPreferenceSetAttribute(preference, name, &value, sizeof value),
        "cublasLtMatmulPreferenceSetAttribute");
}

auto NewOperation(const gpu::ProductSpec& spec) {
  cublasLtMatmulDesc_t handle = nullptr;
  const bool tf32 = spec.precision == Precision::kTf32;
  Check(cublasLtMatmulDescCreate(&handle, tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                                 CUDA_R_32F),
        "cublasLtMatmulDescCreate");
  auto operation = Own<cublasLtMatmulDescDestroy>(handle);
  Set(handle, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  const gpu::Fusion& fusion = spec.fusion;
  const cublasLtEpilogue_t with_relu =
      fusion.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  const cublasLtEpilogue_t without =
      fusion.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  Set(handle, CUBLASLT_MATMUL_DESC_EPILOGUE, fusion.relu ? with_relu : without);
  // The heuristics look only at its alignment. Enqueue sets the real one.
  alignas(16) static constexpr char kAnyBias[16] = {};
  if (fusion.bias)
    Set(handle, CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<const void*>(kAnyBias));
  return operation;
}

auto NewLayout(const gpu::ProductSpec& spec, int rows, int columns, int leading) {
  cublasLtMatrixLayout_t handle = nullptr;
  const cudaDataType_t type = spec.precision == Precision::kFp16 ? CUDA_R_16F : CUDA_R_32F;
  Check(cublasLtMatrixLayoutCreate(&handle, type, rows, columns, leading),
        "cublasLtMatrixLayoutCreate");
  auto layout = Own<cublasLtMatrixLayoutDestroy>(handle);
  if (spec.batch > 1) {
    Set(handle, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, std::int32_t{spec.batch});
    Set(handle, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, std::int64_t{columns} * leading);
  }
  return layout;
}

auto NewPreference() {
  cublasLtMatmulPreference_t handle = nullptr;
  Check(cublasLtMatmulPreferenceCreate(&handle), "cublasLtMatmulPreferenceCreate");
  auto preference = Own<cublasLtMatmulPreferenceDestroy>(handle);
  Set(handle, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMostWorkspaceBytes);
  // The other schemes add partial sums in half precision, or in the output.
  Set(handle, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
      std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  // It would assume 256 bytes.
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
    Set(handle, name, std::uint32_t{16});
  return preference;
}

std::vector<cublasLtMatmulHeuristicResult_t> Algorithms(cublasLtHandle_t handle,
                                                        const Matmul& matmul) {
  std::vector<cublasLtMatmulHeuristicResult_t> found(kMostAlgorithms);
  int count = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle, matmul.operation.get(), matmul.a.get(), matmul.b.get(), matmul.c.get(),
      matmul.d.get(), matmul.preference.get(), kMostAlgorithms, found.data(), &count);
  // It has both answers for a combination that it lacks, and other methods may have it.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) return {};
  Check(status, "cublasLtMatmulAlgoGetHeuristic");
  found.resize(count);
  std::erase_if(found, [](const auto& result) { return result.state != CUBLAS_STATUS_SUCCESS; });
  return found;
}

std::string SizeSuffix(const gpu::ProductSpec& spec) {
  return " for " + std::to_string(spec.rows) + " rows";
}

std::string NameOf(std::size_t rank, const gpu::ProductSpec& spec) {
  return "algorithm " + std::to_string(rank) + SizeSuffix(spec);
}

class CublasPlan final : public gpu::LibraryPlan {
 public:
  CublasPlan(cublasLtHandle_t handle, const gpu::Fusion& fusion, Matmul matmul,
             const cublasLtMatmulHeuristicResult_t& algorithm)
      : handle_(handle), fusion_(fusion), matmul_(std::move(matmul)), algorithm_(algorithm) {}

  std::size_t workspace_bytes() const override { return algorithm_.workspaceSize; }

  void Enqueue(gpu::Stream& stream, const Arguments& arguments) override {
    if (fusion_.bias)
      Set(matmul_.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, arguments.bias);
    const float alpha = 1;
    const float beta = fusion_.residual ? 1 : 0;
    Check(cublasLtMatmul(handle_, matmul_.operation.get(), &alpha, arguments.w, matmul_.a.get(),
                         arguments.x, matmul_.b.get(), &beta,
                         fusion_.residual ? arguments.z : arguments.y, matmul_.c.get(), arguments.y,
                         matmul_.d.get(), &algorithm_.algo, arguments.workspace, workspace_bytes(),
                         stream.native()),
          "cublasLtMatmul");
  }

 private:
  cublasLtHandle_t handle_;
  gpu::Fusion fusion_;
  Matmul matmul_;
  cublasLtMatmulHeuristicResult_t algorithm_;
};

}  // namespace

Matmul::Matmul(const gpu::ProductSpec& spec)
    : operation(NewOperation(spec)),
      a(NewLayout(spec, spec.inputs, spec.outputs, spec.inputs)),
      b(NewLayout(spec, spec.inputs, spec.rows, spec.x_stride)),
      d(NewLayout(spec, spec.outputs, spec.rows, spec.y_stride)),
      preference(NewPreference()) {
  // Without a residual C is D, and cuBLASLt then wants the very same layout for both.
  c = spec.fusion.residual ? NewLayout(spec, spec.outputs, spec.rows, spec.z_stride) : d;
}

std::vector<gpu::PlanOffer> ListPlans(cublasLtHandle_t handle, const gpu::ProductSpec& spec) {
  std::vector<gpu::PlanOffer> offers(Algorithms(handle, Matmul(spec)).size());
  for (std::size_t rank = 0; rank < offers.size(); ++rank) offers[rank].name = NameOf(rank, spec);
  return offers;
}

std::unique_ptr<gpu::LibraryPlan> BuildPlan(cublasLtHandle_t handle, const gpu::ProductSpec& spec,
                                            const std::string& name) {
  const Matmul matmul(spec);
  const auto algorithms = Algorithms(handle, matmul);
  for (std::size_t rank = 0; rank < algorithms.size(); ++rank) {
    if (name == NameOf(rank, spec) || !name.ends_with(SizeSuffix(spec)))
      return std::make_unique<CublasPlan>(handle, spec.fusion, matmul, algorithms[rank]);
  }
  return nullptr;
}

}  // namespace infer::cuda
