#include "infer/params.hpp"

#include <nanobind/stl/vector.h>

#include <string>

#include "python/binding/convert.hpp"
#include "python/binding/parts.hpp"
#include "src/format/prototxt.hpp"

namespace infer::python {
namespace {

/// Strings, and the words of an enum, which have no quotes.
nb::list Words(const Params& params, const std::string& name) {
  params.has(name);  // For "did you mean".
  nb::list words;
  for (const internal::ParamsField& field : internal::BlockOf(params).fields) {
    if (field.name != name) continue;
    if (field.block) params.Fail(name, '"' + name + "\" must be a string or a word, not a block");
    words.append(Text(field.value));
  }
  params.Ignore({name});
  return words;
}

template <class T>
std::vector<T> Values(const Params& params, const std::string& name) {
  return params.list<T>(name);
}

}  // namespace

void BindParams(nb::module_& module) {
  using Name = const std::string&;
  nb::class_<Params>(module, "Params")
      .def("has", [](const Params& params, Name name) { return params.has(name); })
      .def("bools", Values<bool>)
      .def("ints", Values<int>)
      .def("floats", Values<double>)
      .def("words", Words)
      .def("block", [](const Params& params, Name name) { return params.block(name); })
      .def("blocks", [](const Params& params, Name name) { return params.blocks(name); })
      .def("ignore", [](const Params& params, Name name) { params.Ignore({name}); })
      .def("fail", [](const Params& params, Name name, Name cause) { params.Fail(name, cause); });
}

}  // namespace infer::python
