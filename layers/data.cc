#include <string>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::data {
namespace {

/// A layer that reads training data in Caffe is an input here, and its source is never opened. The
/// first top is the pictures. The others, such as the labels, follow its batch size.
class Data final : public Builtin {
 public:
  Data(const Params& layer, const std::string& block_name) {
    const Params source = layer.block(block_name);
    const Params transform = layer.block("transform_param");
    const int crop = ReadAtLeast(transform, "crop_size", 0, 0);
    const Params resize = transform.block("resize_param");  // SSD's.
    const auto length = [&](const std::string& name) {
      return crop > 0 ? crop : source.get("new_" + name, source.get(name, resize.get(name, 0)));
    };
    const bool grey = transform.get("force_gray", false) || !source.get("is_color", true);
    shape_ = {source.get("batch_size", 1), source.get("channels", grey ? 1 : 3), length("height"),
              length("width")};
    layer.Ignore({block_name, "data_param", "annotated_data_param", "transform_param"});
  }

  Arity arity() const override { return {.min_bottoms = 0, .max_tops = Arity::kAny}; }
  LayerTraits traits() const override { return {.role = Role::kData}; }

  void Reshape(Bottoms /*bottom*/, Tops top) override {
    if (top[0]->num_axes() == 0) {
      if (shape_[2] == 0 || shape_[3] == 0) return;  // The Net asks for a size.
      top[0]->Reshape(shape_);
    }
    for (Blob* other : top.subspan(1)) {
      Shape shape = other->num_axes() > 0 ? other->shape() : Shape{0};
      shape[0] = top[0]->shape(0);
      other->Reshape(shape);
    }
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override {}

 private:
  Shape shape_;
};

}  // namespace

void Register(Registry& registry) {
  for (const auto& [type, block] : {std::pair{"Data", "data_param"},
                                    {"ImageData", "image_data_param"},
                                    {"HDF5Data", "hdf5_data_param"},
                                    {"MemoryData", "memory_data_param"},
                                    {"WindowData", "window_data_param"},
                                    {"AnnotatedData", "annotated_data_param"},
                                    {"DenseImageData", "dense_image_data_param"},
                                    {"ImageSegData", "image_data_param"}}) {
    registry.factories[type] = [name = block](const Params& layer) {
      return std::make_unique<Data>(layer, name);
    };
  }
}

}  // namespace infer::layers::data
