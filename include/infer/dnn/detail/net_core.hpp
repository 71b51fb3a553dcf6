#pragma once

// The compiled half of <infer/dnn.hpp>, which Python's infer.dnn wraps too. It holds OpenCV's
// conventions for Caffe models, but uses no OpenCV and needs only C++11. Programs do not call it.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "infer/export.hpp"

namespace infer {  // NOLINT(modernize-concat-nested-namespaces): C++11.
namespace dnn_detail {

using Shape = std::vector<int>;

/// Dense, row-major floats that belong to someone else.
struct ArrayView {
  Shape shape;
  const float* values;
};

struct Array {
  Shape shape;
  std::vector<float> values;
};

/// All values of one field of a layer's `..._param` blocks, however deep it is nested. Only one of
/// the lists is filled: the first that can hold them all. True and false are 1 and 0.
struct Field {
  std::string name;
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> texts;
};

/// A layer that the program implements.
class INFER_API CustomLayer {
 public:
  virtual ~CustomLayer() = default;

  /// Returns a shape for each of the `tops`. Further shapes are ignored.
  virtual std::vector<Shape> OutputShapes(const std::vector<Shape>& inputs, std::size_t tops) = 0;

  /// Fills `outputs`, which have those shapes.
  virtual void Forward(const std::vector<ArrayView>& inputs,
                       const std::vector<float*>& outputs) = 0;
};

/// The layer types that the program has registered. They take the place of built-in types.
class INFER_API CustomTypes {
 public:
  virtual ~CustomTypes() = default;

  virtual bool Has(const std::string& type) const = 0;
  virtual std::unique_ptr<CustomLayer> Make(const std::string& name, const std::string& type,
                                            const std::vector<Field>& fields,
                                            const std::vector<Array>& weights) const = 0;
};

/// The `size` bytes at `bytes`, or if that is null, the file at `path`. With neither, it is empty.
struct Source {
  std::string path;
  const char* bytes;
  std::size_t size;
};

/// Which of the two files that readNet was given is the prototxt.
enum class Prototxt { kNeither, kModel, kConfig };

INFER_API Prototxt FindPrototxt(const std::string& model, const std::string& config,
                                const std::string& framework);

class NetState;

/// A network whose results are asked for by layer, not by blob. Layers have ids from 1, and 0
/// stands for the inputs. One thread uses it at a time. Failures are thrown as infer::Error.
///
/// For each set of results that is asked for, it builds an infer::Net of just the layers that those
/// need. Errors in the layers therefore show at the first Forward, as they do in OpenCV.
class INFER_API NetCore {
 public:
  NetCore(const Source& prototxt, const Source& caffemodel,
          std::shared_ptr<const CustomTypes> custom_types);
  NetCore(const NetCore&) = delete;
  NetCore& operator=(const NetCore&) = delete;
  ~NetCore();

  /// By id. A Convolution has the name of its top.
  const std::vector<std::string>& layer_names() const;
  const std::vector<std::string>& layer_types() const;

  /// -1 if there is no such layer.
  int FindLayer(const std::string& name) const;

  // Return the id, or throw if there is no such layer.
  int RequireLayer(const std::string& name) const;
  int RequireLayer(int id) const;

  /// Each once, and sorted.
  std::vector<std::string> DistinctTypes() const;

  /// The ids of the layers that no other layer reads.
  std::vector<int> UnreadLayers() const;

  /// For layer 0, the position of `name` among the inputs, or -1. For any other layer, 0.
  int OutputIndex(int id, const std::string& name) const;

  std::vector<Array> Weights(int id) const;

  /// Checked when the layer is next built: each needs the right number of values, in any shape. A
  /// bias that is left out is zero.
  void SetWeights(int id, std::vector<Array> weights);

  /// Takes one of OpenCV's DNN_TARGET numbers.
  void SetTarget(int target);

  /// Copies `(blob - mean) * scale`, whose shape overrides the prototxt's. An empty name is the
  /// first input. `mean` has values for the first channels. So has `scale`, unless it has just one,
  /// which is for all.
  void SetInput(const std::string& name, const ArrayView& blob, const std::vector<double>& mean,
                const std::vector<double>& scale);

  /// Returns the first result of each of the `layers`, or with `all_results` every one. An empty
  /// name or list is the last layer. The views are valid until the next call that is not const.
  /// `most_threads` can only lower infer's own number. `check`, if any, is called between steps,
  /// and may throw.
  std::vector<std::vector<ArrayView>> Forward(const std::vector<std::string>& layers,
                                              bool all_results, int most_threads,
                                              const std::function<void()>& check);

  /// Returns the seconds that the last Forward took, and gives the part of each layer from id 1 on.
  /// The parts come from a further, timed run, which is made once for each set of input shapes.
  double Profile(std::vector<double>& layer_seconds);

  /// As OpenCV counts them, for one layer or, with an id of -1, for all.
  std::int64_t Flops(int id, const std::vector<Shape>& input_shapes);

  /// What the user should be told, since the last call.
  std::vector<std::string> TakeWarnings();

 private:
  friend NetState& StateOf(const NetCore& net);

  std::unique_ptr<NetState> state_;
};

}  // namespace dnn_detail
}  // namespace infer
