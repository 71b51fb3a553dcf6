#include "infer/c_api.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "infer/net.hpp"
#include "infer/version.hpp"
#include "src/core/errors.hpp"

struct infer_options {
  infer::NetOptions options{.device = infer::Device::Cpu()};
};

struct infer_net {
  infer::Net net;
};

namespace {

thread_local std::string last_error;

infer_status Fail(infer_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

/// Lets no exception into C.
template <class Work>
infer_status Guarded(const Work& work) noexcept {
  try {
    work();
    return INFER_OK;
  } catch (const std::bad_alloc&) {
    return Fail(INFER_OUT_OF_MEMORY, "out of memory");
  } catch (const std::invalid_argument& error) {
    return Fail(INFER_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return Fail(INFER_REFUSED, error.what());
  }
}

template <class T>
T* Required(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(fmt::format("`{}` is NULL", name));
  return pointer;
}

infer::Shape ShapeOf(const int* shape, size_t axes) {
  return axes == 0 ? infer::Shape() : infer::Shape(Required(shape, "shape"), shape + axes);
}

infer::Blob& BlobOf(const infer_net* net, const char* name) {
  return *Required(net, "net")->net.blob_by_name(Required(name, "blob"));
}

const char* Entry(const infer_net* net, const std::vector<std::string>& (infer::Net::*list)() const,
                  size_t index) {
  if (net == nullptr) return nullptr;
  const std::vector<std::string>& entries = (net->net.*list)();
  return index < entries.size() ? entries[index].c_str() : nullptr;
}

}  // namespace

const char* infer_last_error() { return last_error.c_str(); }
const char* infer_version() { return infer::kVersion; }

infer_status infer_options_create(infer_options** options) {
  return Guarded([&] {
    *Required(options, "options") = nullptr;
    *options = new infer_options;
  });
}

void infer_options_destroy(infer_options* options) { delete options; }

infer_status infer_options_set_gpu(infer_options* options, int gpu) {
  return Guarded([&] {
    Required(options, "options")->options.device =
        gpu == -1 ? infer::Device::Cpu() : infer::Device::Gpu(gpu);
  });
}

infer_status infer_options_set_threads(infer_options* options, int threads) {
  return Guarded([&] { Required(options, "options")->options.threads = threads; });
}

infer_status infer_options_set_input_shape(infer_options* options, const char* input,
                                           const int* shape, size_t axes) {
  return Guarded([&] {
    Required(options, "options")->options.input_shapes[Required(input, "input")] =
        ShapeOf(shape, axes);
  });
}

infer_status infer_net_load(const char* model, const char* weights, const infer_options* options,
                            infer_net** net) {
  return Guarded([&] {
    *Required(net, "net") = nullptr;
    Required(model, "model");
    const infer::NetOptions chosen =
        options != nullptr ? options->options : infer_options().options;
    *net = new infer_net{weights != nullptr ? infer::Net(model, weights, chosen)
                                            : infer::Net(model, chosen)};
  });
}

void infer_net_destroy(infer_net* net) { delete net; }

infer_status infer_net_clone(const infer_net* net, infer_net** clone) {
  return Guarded([&] {
    *Required(clone, "clone") = nullptr;
    *clone = new infer_net{Required(net, "net")->net.Clone()};
  });
}

infer_status infer_net_get_gpu(const infer_net* net, int* gpu) {
  return Guarded([&] { *Required(gpu, "gpu") = Required(net, "net")->net.device().ordinal(); });
}

const char* infer_net_input_name(const infer_net* net, size_t index) {
  return Entry(net, &infer::Net::input_names, index);
}

const char* infer_net_output_name(const infer_net* net, size_t index) {
  return Entry(net, &infer::Net::output_names, index);
}

const char* infer_net_warning(const infer_net* net, size_t index) {
  return Entry(net, &infer::Net::warnings, index);
}

infer_status infer_net_get_shape(const infer_net* net, const char* blob, const int** shape,
                                 size_t* axes) {
  return Guarded([&] {
    const infer::Shape& lengths = BlobOf(net, blob).shape();
    *Required(shape, "shape") = lengths.data();
    *Required(axes, "axes") = lengths.size();
  });
}

infer_status infer_net_set_input(infer_net* net, const char* input, const int* shape, size_t axes,
                                 const float* values) {
  return Guarded([&] {
    const std::vector<std::string>& inputs = Required(net, "net")->net.input_names();
    if (std::ranges::count(inputs, Required(input, "input")) == 0) {
      throw infer::Error(fmt::format("\"{}\" is not an input; the inputs are {}", input,
                                     infer::internal::QuotedList(inputs)));
    }
    Required(values, "values");
    infer::Blob& blob = BlobOf(net, input);
    blob.Reshape(ShapeOf(shape, axes));
    std::copy_n(values, blob.count(), blob.mutable_cpu_data());
  });
}

infer_status infer_net_forward(infer_net* net) {
  return Guarded([&] { Required(net, "net")->net.Forward(); });
}

infer_status infer_net_get_values(infer_net* net, const char* blob, float* values, size_t count) {
  return Guarded([&] {
    const std::span<const float> source = BlobOf(net, blob).cpu_span();
    if (count != source.size()) {
      throw std::invalid_argument(
          fmt::format("\"{}\" has {} values, but `count` is {}", blob, source.size(), count));
    }
    if (count > 0) std::ranges::copy(source, Required(values, "values"));
  });
}
