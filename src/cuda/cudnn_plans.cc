#include "src/cuda/cudnn_plans.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "src/cuda/context.hpp"
#include "src/cuda/cudnn_graph.hpp"
#include "src/cuda/errors.hpp"

// Later releases of cuDNN 9 deprecate giving a plan its handle, which the earlier ones need.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace infer::cuda {
namespace {

using gpu::ConvolutionSpec;

/// The graph API has no switch for the arithmetic, and offers TF32 first for fp32 tensors. Only an
/// engine's notes tell.
bool KeepsToPrecision(const Descriptor& engine, Precision precision) {
  constexpr std::size_t kMostNotes = CUDNN_NUMERICAL_NOTE_TYPE_COUNT;
  const auto notes = engine.Get<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                             CUDNN_TYPE_NUMERICAL_NOTE, kMostNotes);
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && precision == Precision::kFp32);
  });
}

class CudnnPlan final : public gpu::LibraryPlan {
 public:
  CudnnPlan(const CudnnTarget& target, const ConvolutionSpec& spec, Descriptor plan)
      : handle_(target.handle),
        ordinal_(target.ordinal),
        residual_(spec.fusion.residual),
        bias_(spec.fusion.bias),
        plan_(std::move(plan)),
        workspace_bytes_(
            plan_.Get<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1)
                .at(0)) {}

  /// A plan may own code that is loaded on its GPU.
  ~CudnnPlan() override {
    if (handle_ == nullptr || MustLeaveHandles()) return;
    const std::scoped_lock lock(CaptureMutex());
    cudaSetDevice(ordinal_);
    const Descriptor last = std::move(plan_);
  }

  std::size_t workspace_bytes() const override { return workspace_bytes_; }

  void Enqueue(gpu::Stream& stream, const Arguments& arguments) override {
    Check(cudnnSetStream(handle_, stream.native()), "cudnnSetStream");
    std::vector<std::int64_t> ids = {kX, kW, kY};
    std::vector<const void*> pointers = {arguments.x, arguments.w, arguments.y};
    if (residual_) {
      ids.push_back(kZ);
      pointers.push_back(arguments.z);
    }
    if (bias_) {
      ids.push_back(kBias);
      pointers.push_back(arguments.bias);
    }
    Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    pack.Set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
        .Set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers.size(),
             static_cast<const void*>(pointers.data()))
        .Set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, arguments.workspace)
        .Finalize();
    Check(cudnnBackendExecute(handle_, plan_.get(), pack.get()), "cudnnBackendExecute");
  }

 private:
  cudnnHandle_t handle_;
  int ordinal_;
  bool residual_;
  bool bias_;
  Descriptor plan_;
  std::size_t workspace_bytes_;
};

// cuDNN before 9.8 has neither profiles nor these names.
#if CUDNN_VERSION >= 90800
constexpr auto kHeuristicsProfile = CUDNN_ATTR_ENGINEHEUR_DEVICEPROP;
constexpr auto kEngineProfile = CUDNN_ATTR_ENGINE_DEVICEPROP;
constexpr auto kPlanProfile = CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP;
#else
constexpr Descriptor::Attribute kHeuristicsProfile{};
constexpr Descriptor::Attribute kEngineProfile{};
constexpr Descriptor::Attribute kPlanProfile{};
#endif

std::int64_t Number(const Descriptor& descriptor, Descriptor::Attribute name) {
  return descriptor.Get<std::int64_t>(name, CUDNN_TYPE_INT64, 1).at(0);
}

/// " 2=1 14=3": the type and the value of each knob.
std::string KnobsText(const Descriptor& config) {
  std::vector<std::pair<int, std::int64_t>> knobs;
  for (const Descriptor& knob :
       config.GetSome(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
                      CUDNN_KNOB_TYPE_COUNTS)) {
    knobs.emplace_back(
        knob.Get<cudnnBackendKnobType_t>(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1)
            .at(0),
        Number(knob, CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE));
  }
  std::ranges::sort(knobs);
  std::string text;
  for (const auto& [type, value] : knobs)
    text += " " + std::to_string(type) + "=" + std::to_string(value);
  return text;
}

/// The engine with the knobs that a plan's name gives, if it takes the graph.
std::optional<Descriptor> ConfigNamed(const CudnnTarget& target, const Descriptor& graph,
                                      Precision precision, const std::string& name) {
  std::istringstream words(name);
  words.imbue(std::locale::classic());
  std::string word;
  std::int64_t index = 0;
  if (!(words >> word >> index) || word != "engine" || index < 0) return std::nullopt;
  Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  engine.Set(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, graph).Set(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index);
  if (target.profile) engine.Set(kEngineProfile, *target.profile);
  if (!engine.TryFinalize() || !KeepsToPrecision(engine, precision)) return std::nullopt;

  std::vector<Descriptor> knobs;
  for (int type = 0; words >> type;) {
    char equals = 0;
    std::int64_t value = 0;
    if (!(words >> equals >> value) || type < 0 || type >= CUDNN_KNOB_TYPE_COUNTS)
      return std::nullopt;
    Descriptor& knob = knobs.emplace_back(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR);
    knob.Set(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, type)
        .Set(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, value);
    if (!knob.TryFinalize()) return std::nullopt;
  }
  Descriptor config(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  config.Set(CUDNN_ATTR_ENGINECFG_ENGINE, engine);
  if (!knobs.empty()) config.Set(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, knobs);
  return config.TryFinalize() ? std::optional(config) : std::nullopt;
}

}  // namespace

std::vector<gpu::PlanOffer> ListPlans(const CudnnTarget& target, const ConvolutionSpec& spec) {
  std::vector<gpu::PlanOffer> offers;
  const std::optional<Descriptor> graph = BuildGraph(target.handle, spec);
  if (!graph) return offers;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.Set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, *graph)
        .Set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (target.profile) heuristics.Set(kHeuristicsProfile, *target.profile);
    if (!heuristics.TryFinalize()) continue;

    for (const Descriptor& config :
         heuristics.GetAll(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR)) {
      const Descriptor engine =
          config.GetOne(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
      if (!KeepsToPrecision(engine, spec.precision)) continue;
      const std::int64_t index = Number(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
      std::string name = "engine " + std::to_string(index) + KnobsText(config);
      if (std::ranges::count(offers, name, &gpu::PlanOffer::name) > 0) continue;
      offers.push_back({std::move(name), index == 0 || mode == CUDNN_HEUR_MODE_FALLBACK});
    }
  }
  return offers;
}

std::unique_ptr<gpu::LibraryPlan> BuildPlan(const CudnnTarget& target, const ConvolutionSpec& spec,
                                            const std::string& name) {
  const std::optional<Descriptor> graph = BuildGraph(target.handle, spec);
  const auto config = graph ? ConfigNamed(target, *graph, spec.precision, name) : std::nullopt;
  if (!config) return nullptr;
  Descriptor built(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  if (target.profile) {
    built.Set(kPlanProfile, *target.profile);
  } else {
    built.Set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, target.handle);
  }
  if (!built.Set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, *config).TryFinalize()) return nullptr;
  return std::make_unique<CudnnPlan>(target, spec, std::move(built));
}

}  // namespace infer::cuda
