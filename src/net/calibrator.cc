#include "infer/calibrator.hpp"

#include <fmt/format.h>

#include "src/core/errors.hpp"
#include "src/core/printable.hpp"
#include "src/net/calibrating.hpp"

namespace infer {

std::string CalibrationReport::Describe() const {
  std::string text = fmt::format("{} of {} layers in int8", int8_layers.size(),
                                 int8_layers.size() + fp32_layers.size());
  if (!fp32_layers.empty())
    text += internal::Printable("; kept in fp32: " + internal::QuotedList(fp32_layers, 10));
  for (const auto& [blob, error] : errors)
    text += fmt::format("\nerror of \"{}\": {:.4f}", internal::Printable(blob), error);
  return text;
}

// A nested class would otherwise be exported along with Calibrator.
struct __attribute__((visibility("hidden"))) Calibrator::State {
  explicit State(const Net& net) : clone(internal::CloneForCalibration(net)), work(clone) {}

  Net clone;
  internal::Calibrating work;
};

Calibrator::Calibrator(const Net& net) : state_(std::make_unique<State>(net)) {}
Calibrator::Calibrator(Calibrator&& other) noexcept = default;
Calibrator& Calibrator::operator=(Calibrator&& other) noexcept = default;
Calibrator::~Calibrator() = default;

void Calibrator::Add(const Net& net) { state_->work.Add(net.input_blobs()); }

CalibrationReport Calibrator::Save(const std::filesystem::path& file, double max_error) {
  return state_->work.Save(file, max_error);
}

}  // namespace infer
