// infer._core: the private half of the Python package. It trusts its caller, python/infer, to let
// one thread at a time use an engine.

#include <nanobind/nanobind.h>

#include <cstring>
#include <exception>
#include <string>

#include "infer/error.hpp"
#include "infer/preprocessing.hpp"
#include "infer/version.hpp"
#include "python/binding/parts.hpp"

namespace {

namespace nb = nanobind;

/// A message may quote bytes from a file that are not UTF-8.
template <class Failure>
void Translate(const std::exception_ptr& failure, void* type) {
  try {
    std::rethrow_exception(failure);
  } catch (const Failure& error) {
    const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
    const nb::object text = nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "backslashreplace"));
    if (text.is_valid()) PyErr_SetObject(static_cast<PyObject*>(type), text.ptr());
  }
}

template <class Failure>
void AddError(nb::module_& module, const std::string& name, PyObject* base) {
  PyObject* type = PyErr_NewException(("infer._core." + name).c_str(), base, nullptr);
  if (type == nullptr) throw nb::python_error();
  module.attr(name.c_str()) = nb::handle(type);
  nb::register_exception_translator(Translate<Failure>, type);
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // A Net that lives until the program ends is no fault.
  PyObject* error = PyErr_NewExceptionWithDoc(
      "infer.Error",
      "What the engine refuses. The message names the file, the location and the cause.",
      PyExc_RuntimeError, nullptr);
  if (error == nullptr) throw nb::python_error();
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(Translate<infer::Error>, error);
  AddError<infer::UnsizedInputError>(module, "UnsizedInputError", error);
  AddError<infer::PictureSizeError>(module, "PictureSizeError", error);

  module.attr("version") = static_cast<const char*>(infer::kVersion);
  infer::python::BindDevices(module);
  infer::python::BindParams(module);
  infer::python::BindFiles(module);
  infer::python::BindModel(module);
  infer::python::BindBlobs(module);
  infer::python::BindOps(module);
  infer::python::BindEngine(module);
  infer::python::BindDnn(module);
  infer::python::BindCalibration(module);
  infer::python::BindPictures(module);
  infer::python::BindTasks(module);
}
