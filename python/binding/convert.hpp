#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "infer/blob.hpp"

/// In place of <nanobind/stl/string.h>, which refuses what is not UTF-8. A prototxt's names are
/// bytes: those that are not UTF-8 go to Python and back as `os.fsdecode` and `os.fsencode` do it.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle text, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded = steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    try {
      value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    } catch (const std::exception&) {
      return false;
    }
    return true;
  }

  static handle from_cpp(std::string_view name, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(std::to_address(name.begin()), std::ssize(name), "surrogateescape");
  }
};

namespace infer::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::numpy, float>;

/// What a std::string becomes, as above.
nb::str Text(std::string_view bytes);
nb::list Texts(std::span<const std::string> texts);

inline std::string_view View(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// A writable array over `values`, which it keeps alive.
Array ToArray(const Shape& shape, std::shared_ptr<void> values);

/// Calls `take`, which takes the GIL. Once the interpreter is ending, that kills a daemon thread by
/// unwinding its stack, which C++ turns into an abort. Such a thread sleeps here instead.
template <class Take>
auto TakeGil(const Take& take) {
  try {
    return take();
  } catch (...) {
    while (true) pause();
  }
}

/// Runs `work`, which must not touch Python, while other Python threads run.
template <class Work>
void WithoutGil(const Work& work) {
  PyThreadState* thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  TakeGil([&] { PyEval_RestoreThread(thread); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace infer::python
