#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/testing.hpp"
#include "src/core/difference.hpp"
#include "src/core/shape.hpp"
#include "tools/common/output.hpp"
#include "tools/infer/blob_files.hpp"
#include "tools/infer/commands.hpp"
#include "tools/infer/loading.hpp"
#include "tools/infer/side.hpp"
#include "tools/infer/table.hpp"

namespace infer::tool {
namespace {

using internal::Dimensions;
using Sides = std::array<Side, 2>;

struct Row {
  std::string blob;
  std::vector<std::string> layers;  // That write it, in order.
  Shape shape;
  double difference;  // Infinite if the shapes differ.
  std::string detail;
};

/// Caffe's older files and its Python interface add and drop axes of length 1.
bool AreAlike(Shape a, Shape b) {
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

/// Fills the inputs that -input has not: from a folder, if a side is one.
void FillInputs(Net& net, const std::vector<std::string>& unfilled, const Sides& sides) {
  const auto* folder = std::ranges::find_if(sides, &Side::is_folder);
  if (unfilled.empty() || std::ranges::all_of(sides, &Side::is_folder)) return;
  if (folder == sides.end() && unfilled.size() == net.input_names().size()) {
    cli::Say("infer", "no -input, so using seeded random ones");
    if (std::ranges::count(sides, "int8", &Side::name) > 0) {
      cli::Say("infer",
               "warning: random inputs are unlike those that int8 was calibrated on, so they "
               "overstate its error");
    }
    return SeedInputs(net, 0, 1);
  }
  const std::vector<Result> results = ResultsOf(net);
  for (const std::string& name : unfilled) {
    if (folder == sides.end()) {
      cli::Say("infer", fmt::format(R"(no -input for "{}", so it is all zeros)", name));
      continue;
    }
    const auto file = FindBlobFile(folder->name(), name);
    const bool overwritten = std::ranges::find(results, name, &Result::name)->writers.size() > 1;
    if (!file || overwritten) {
      throw Error(
          fmt::format(R"({0} {1} the input "{2}"; give it with -input {2}=FILE)", folder->name(),
                      file ? "has only what layers made in place of" : "has no file for", name));
    }
    ReadNpy(*file, *net.blob_by_name(name));
  }
}

Row RowFor(const Result& result, const Blob& expected, const Blob& found) {
  Row row{result.name, {}, found.shape(), std::numeric_limits<double>::infinity(), ""};
  for (const Layer* layer : result.writers) row.layers.push_back(layer->name());
  if (!AreAlike(expected.shape(), found.shape())) {
    row.detail = fmt::format("its shape is {}, not {}", Dimensions(found.shape()),
                             Dimensions(expected.shape()));
    return row;
  }
  const internal::Difference most(expected.cpu_span(), found.cpu_span());
  row.difference = most.relative;
  if (most.absolute > 0) {
    row.detail = fmt::format("it has {} at index {}, not {}", found.cpu_span()[most.index],
                             most.index, expected.cpu_span()[most.index]);
  }
  return row;
}

void PrintTable(const std::vector<Row>& rows, const Row* first, double tolerance) {
  Table table({"blob", "layers", "shape", ">difference", ""});
  for (const Row& row : rows) {
    table.Add({row.blob, fmt::format("{}", fmt::join(row.layers, " + ")), Dimensions(row.shape),
               fmt::format("{:.1e}", row.difference), row.difference > tolerance ? "differs" : ""});
  }
  table.Print();
  const std::string verdict =
      first == nullptr
          ? fmt::format("All {} blobs agree within {:g} of their largest magnitude.", rows.size(),
                        tolerance)
          : fmt::format(
                R"(The first to differ by more than {:g} is blob "{}", from layer{} "{}": {}.)",
                tolerance, first->blob, first->layers.size() > 1 ? "s" : "",
                fmt::join(first->layers, R"(", ")"), first->detail);
  fmt::print("\n{}\n", cli::Printable(verdict));
}

void PrintJson(const Sides& sides, const std::vector<Row>& rows, const Row* first, double tolerance,
               const std::vector<std::string>& missing) {
  using Json = nlohmann::ordered_json;
  const auto to_json = [&](const Row& row) {
    return Json{{"blob", row.blob},
                {"layers", row.layers},
                {"shape", row.shape},
                {"difference", std::isfinite(row.difference) ? Json(row.difference) : Json()},
                {"agrees", row.difference <= tolerance}};
  };
  Json report = {{"sides", Json::array({sides[0].name(), sides[1].name()})},
                 {"tolerance", tolerance},
                 {"first_difference", first != nullptr ? to_json(*first) : Json()},
                 {"missing", missing},
                 {"blobs", Json::array()}};
  for (const Row& row : rows) report["blobs"].push_back(to_json(row));
  fmt::print("{}\n", report.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

bool Compare(Flags flags) {
  std::vector<std::string>& names = flags.sides;
  if (names.empty()) names = {"plain", "plan"};
  if (names.size() == 1) names.insert(names.begin(), names[0] == "plan" ? "plain" : "plan");
  Sides sides = {Side(names[0], flags.net), Side(names[1], flags.net)};
  const double tolerance =
      flags.tolerance.value_or(std::max(sides[0].tolerance(), sides[1].tolerance()));
  if (!std::exchange(flags.net.calibration, {}).empty() && std::ranges::count(names, "int8") == 0)
    throw Error("-calibration is only for the side int8");

  std::vector<std::string> unfilled;
  Net source = LoadWithInputs(flags, unfilled);
  FillInputs(source, unfilled, sides);
  if (!std::ranges::all_of(sides, &Side::is_folder) && !source.layers_without_weights().empty()) {
    // Against a folder, only the real weights mean anything. This throws the error that a Forward
    // would.
    if (!flags.weights.empty() || std::ranges::any_of(sides, &Side::is_folder)) source.Prepare();
    cli::Say("infer", "no -weights, so using seeded random ones");
    SeedMissingWeights(source);
  }
  for (Side& side : sides) side.Run(flags, source);

  std::vector<Row> rows;
  std::vector<std::string> missing;
  bool has_computed = false;
  for (const Result& result : ResultsOf(source)) {
    const Blob* expected = sides[0].Find(result.name);
    const Blob* found = sides[1].Find(result.name);
    if (expected == nullptr || found == nullptr) {
      missing.push_back(result.name);
      continue;
    }
    rows.push_back(RowFor(result, *expected, *found));
    has_computed = has_computed || !result.writers.back()->bottom_names().empty();
  }
  if (!missing.empty()) {
    const std::string lack =
        fmt::format("{} blobs, such as \"{}\", have no file like {}", missing.size(),
                    missing.back(), FileNameOf(missing.back()));
    if (!has_computed) throw Error("there is nothing to compare: " + lack);
    cli::Say("infer", lack + ", and are not compared");
  }

  const auto differing =
      std::ranges::find_if(rows, [&](const Row& row) { return row.difference > tolerance; });
  const Row* first = differing != rows.end() ? &*differing : nullptr;
  if (flags.json) {
    PrintJson(sides, rows, first, tolerance, missing);
  } else {
    PrintTable(rows, first, tolerance);
  }
  return first == nullptr;
}

}  // namespace infer::tool
