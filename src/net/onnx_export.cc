#include "src/net/onnx_export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/shape.hpp"
#include "src/net/onnx_trace.hpp"
#include "src/onnx/passes.hpp"

namespace infer::internal {
namespace {

/// Layers know only concrete shapes. So which lengths vary, and with what, is found by tracing the
/// network at several input shapes, and comparing the traces.
class Exporter {
 public:
  Exporter(Engine& engine, bool any_size) : engine_(engine), any_size_(any_size) {
    for (const Blob* input : engine.wiring.inputs.blobs) shapes_.push_back(input->shape());
    for (const NamedBlob& blob : engine.wiring.blobs) {
      if (blob.memory->is_input && blob.is_unsized()) FailUnsized(engine.model->origin, blob.name);
    }
    Trace first = TraceLayers(engine_, shapes_, any_size_, 0);
    warnings_ = std::move(first.warnings);
    traces_.push_back(std::move(first.graph));
    if (first.has_open_rows) AddTrace(shapes_);
    At(engine.model->origin + ": a number of rows depends on the data", [&] { Generalize(); });
  }

  /// For the first input with four axes, and those of its height and width.
  void OpenSize() {
    const auto picture = std::ranges::find(shapes_, 4U, &Shape::size);
    if (picture == shapes_.end())
      throw LocatedError(engine_.model->origin,
                         "no input has four axes, so there is no height or width to leave open");
    const std::int64_t height = (*picture)[2];
    const std::int64_t width = (*picture)[3];
    const auto resize = [&](std::int64_t new_height, std::int64_t new_width) {
      std::vector<Shape> shapes = shapes_;
      for (Shape& shape : shapes) {
        if (shape.size() != 4 || shape[2] != height || shape[3] != width) continue;
        shape[2] = CheckedLength(new_height);
        shape[3] = CheckedLength(new_width);
      }
      AddTrace(shapes);
    };
    // Many networks take only some sizes, such as multiples of 32, so not all of these need work.
    int worked = 0;
    std::string cause;
    for (const auto& [h, w] : {std::pair{height + 64, width + 128},
                               {height + 192, width + 64},
                               {2 * height, 3 * width},
                               {3 * height, 2 * width},
                               {height + 1, width + 2}}) {
      try {
        resize(h, w);
        ++worked;
      } catch (const Error& error) {
        if (cause.empty()) cause = error.what();
      }
    }
    try {
      if (worked < 2) throw Error(cause);
      Generalize();
    } catch (const Error& error) {
      throw Error(fmt::format("the height and the width cannot be left open: {}", error.what()));
    }
  }

  /// For the first axis of the first input, and of those that have the same length there.
  void OpenBatch() {
    if (shapes_.empty() || shapes_[0].empty()) return;
    const int batch = shapes_[0][0];
    try {
      for (const int more : {1, 2}) {
        std::vector<Shape> shapes = shapes_;
        for (Shape& shape : shapes) {
          if (!shape.empty() && shape[0] == batch)
            shape[0] = CheckedLength(std::int64_t{batch} + more);
        }
        AddTrace(shapes);
      }
      Generalize();
    } catch (const Error& error) {
      warnings_.push_back(
          fmt::format("the batch size stays {}, since at another: {}", batch, error.what()));
    }
  }

  onnx::Graph& graph() { return graph_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void AddTrace(const std::vector<Shape>& shapes) {
    traces_.push_back(
        TraceLayers(engine_, shapes, any_size_, static_cast<int>(traces_.size())).graph);
  }

  void Generalize() {
    try {
      graph_ = onnx::Generalize(traces_);
    } catch (const onnx::DependsOnShapes& error) {
      throw LocatedError(engine_.model->layers[error.layer].location, error.what());
    }
  }

  Engine& engine_;
  bool any_size_;
  std::vector<Shape> shapes_;
  std::vector<onnx::Graph> traces_;
  onnx::Graph graph_;  // For the shapes that have been opened so far.
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> ExportClone(Net& clone, const std::filesystem::path& file,
                                     const OnnxOptions& options, std::size_t most_file_bytes) {
  Engine& engine = EngineOf(clone);
  if (clone.output_names().empty())
    throw LocatedError(engine.model->origin, "the network has no output to export");
  engine.weights.Freeze();
  Exporter exporter(engine, options.dynamic);
  engine.weights.RequireGiven(0, clone.layers().size());
  if (options.dynamic) exporter.OpenSize();
  if (!options.fixed_batch) exporter.OpenBatch();

  onnx::Graph& graph = exporter.graph();
  onnx::RemoveDeadNodes(graph);
  onnx::FoldAffines(graph);
  std::vector<std::string> layers(clone.layers().size());
  std::ranges::transform(clone.layers(), layers.begin(), &Layer::name);
  onnx::WriteModel(std::move(graph), clone.name(), layers, file, most_file_bytes);
  return exporter.warnings();
}

}  // namespace infer::internal

std::vector<std::string> infer::ExportOnnx(const Net& net, const std::filesystem::path& file,
                                           const OnnxOptions& options) {
  Net clone = net.Clone();
  return internal::ExportClone(clone, file, options);
}
