#include <nanobind/stl/filesystem.h>

#include <filesystem>
#include <memory>

#include "python/binding/parts.hpp"
#include "python/binding/session.hpp"
#include "src/net/calibrating.hpp"

namespace infer::python {
namespace {

/// A Calibrator whose clone is a Session, so that it can have layers in Python.
class Calibration {
 public:
  Calibration(Session& clone, nb::handle host) : clone_(clone) {
    clone_.Run(host, [&] { work_ = std::make_unique<internal::Calibrating>(*clone_.net); });
  }

  /// Takes what the clone's inputs hold.
  void Add(nb::handle host) {
    clone_.Run(host, [&] { work_->Add(clone_.net->input_blobs()); });
  }

  nb::tuple Save(nb::handle host, const std::filesystem::path& file, double max_error) {
    CalibrationReport report;
    clone_.Run(host, [&] { report = work_->Save(file, max_error); });
    nb::list errors;
    for (const auto& [blob, error] : report.errors)
      errors.append(nb::make_tuple(Text(blob), error));
    return nb::make_tuple(errors, Texts(report.int8_layers), Texts(report.fp32_layers),
                          Text(report.Describe()));
  }

 private:
  Session& clone_;
  std::unique_ptr<internal::Calibrating> work_;
};

}  // namespace

void BindCalibration(nb::module_& module) {
  module.attr("DEFAULT_MAX_ERROR") = Calibrator::kDefaultMaxError;
  nb::class_<Calibration>(module, "Calibration")
      .def(nb::init<Session&, nb::handle>(), nb::keep_alive<1, 2>())
      .def("add", &Calibration::Add)
      .def("save", &Calibration::Save);
}

}  // namespace infer::python
