#include "src/vision/shared/batch_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <utility>

#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

int BatchSizeFor(const Recipe& recipe, int requested, int fixed_batch) {
  // Eight ImageNet pictures. Inner blobs grow with the input, so larger ones get smaller batches.
  constexpr int kInputValues = 8 * 227 * 227 * 3;
  constexpr int kMostPictures = 64;
  if (requested < 0) throw Error(fmt::format("batch_size is {}; give 0 or more", requested));
  if (fixed_batch > 0) return std::min(fixed_batch, requested > 0 ? requested : INT_MAX);
  if (requested > 0) return requested;
  if (recipe.settings.geometry == Geometry::kOwnSize) return 1;
  return std::clamp(static_cast<int>(kInputValues / (recipe.size.area() * recipe.channels)), 1,
                    kMostPictures);
}

/// The default allows for the rounding of fp32 kernels that are chosen by the batch size.
bool NearlyEqual(const Outputs& first, const Outputs& second, float tolerance = 1e-4F) {
  return std::ranges::equal(first, second, [&](const Features& a, const Features& b) {
    float largest = 0;
    for (const float value : a.values) largest = std::max(largest, std::abs(value));
    return std::ranges::equal(a.values, b.values, [&](float x, float y) {
      return std::abs(x - y) <= tolerance * largest;
    });
  });
}

void ReshapeForOwnSize(Net& net, Size size) {
  try {
    net.Reshape();
  } catch (const Error& error) {
    throw PictureSizeError(
        fmt::format("the network cannot run at {}, and may need a `multiple` in its settings: {}",
                    size.Text(), error.what()));
  }
}

Features RowOf(const Blob& blob, std::size_t row, int rows) {
  const std::size_t length = blob.count() / rows;
  const std::span<const float> share = blob.cpu_span().subspan(row * length, length);
  return {{blob.shape().begin() + (HasRows(blob, rows) ? 1 : 0), blob.shape().end()},
          {share.begin(), share.end()}};
}

/// The rows that have this picture's number and a class, as if it had run alone.
Features DetectionsOf(const Blob& blob, std::size_t picture) {
  constexpr int kColumns = 7;
  const std::span<const float> values = blob.cpu_span();
  Features rows;
  for (std::size_t at = 0; at + kColumns <= values.size(); at += kColumns) {
    if (values[at] != static_cast<float>(picture) || values[at + 1] < 0) continue;
    rows.values.push_back(0);
    std::ranges::copy(values.subspan(at + 1, kColumns - 1), std::back_inserter(rows.values));
  }
  rows.shape = {1, static_cast<int>(rows.values.size() / kColumns), kColumns};
  return rows;
}

}  // namespace

BatchRunner::BatchRunner(Recipe recipe, int requested, int fixed_batch, Layout layout)
    : recipe_(std::move(recipe)),
      fixed_batch_(fixed_batch),
      batch_size_(BatchSizeFor(recipe_, requested, fixed_batch)),
      layout_(layout) {}

std::vector<Outputs> BatchRunner::Run(Net& net, std::span<const Raster> fitted,
                                      const Names& blobs) {
  std::vector<Outputs> outputs;
  while (!fitted.empty()) {
    std::size_t count = 1;
    while (count < std::min<std::size_t>(batch_size_, fitted.size()) &&
           fitted[count].size == fitted[0].size)
      ++count;
    std::ranges::move(RunBatch(net, fitted.first(count), blobs), std::back_inserter(outputs));
    fitted = fitted.subspan(count);
  }
  return outputs;
}

std::vector<Outputs> BatchRunner::Forward(Net& net, std::span<const Raster> fitted,
                                          const Names& blobs) const {
  for (const std::string& name : blobs) net.blob_by_name(name);  // Throws before any work is done.
  const int rows = std::max(fixed_batch_, static_cast<int>(fitted.size()));
  std::vector<Raster> batch(fitted.begin(), fitted.end());
  batch.resize(rows, fitted.back());
  recipe_.Write(batch, net);
  if (recipe_.settings.geometry == Geometry::kOwnSize) ReshapeForOwnSize(net, fitted[0].size);
  net.Forward();

  std::vector<Outputs> outputs(fitted.size());
  for (const std::string& name : blobs) {
    const Blob& blob = *net.blob_by_name(name);
    if (layout_ == Layout::kRows && rows > 1 && !HasRows(blob, rows)) {
      if (fixed_batch_ == 0) return {};
      throw Error(fmt::format("blob \"{}\" has the shape {}, not a row for each of {} pictures",
                              name, blob.shape_string(), rows));
    }
    for (std::size_t i = 0; i < fitted.size(); ++i)
      outputs[i].push_back(layout_ == Layout::kRows ? RowOf(blob, i, rows) : DetectionsOf(blob, i));
  }
  return outputs;
}

bool BatchRunner::IsOwnResult(Net& net, const Outputs& found, std::span<const Raster> fitted,
                              const Names& blobs) const {
  const Outputs alone = Forward(net, fitted.last(1), blobs)[0];
  if (NearlyEqual(found, alone)) return true;
  // In tf32, fp16 and int8, the rounding of another batch size differs by far more. A batch of the
  // same size, with only this picture in it, rounds alike.
  constexpr float kReducedPrecision = 5e-2F;
  return NearlyEqual(found, alone, kReducedPrecision) &&
         NearlyEqual(found, Forward(net, std::vector(fitted.size(), fitted.back()), blobs).back());
}

std::vector<Outputs> BatchRunner::RunBatch(Net& net, std::span<const Raster> fitted,
                                           const Names& blobs) {
  std::vector<Outputs> outputs = Forward(net, fitted, blobs);
  if (!outputs.empty()) {
    if (fitted.size() == 1 || independent_.contains(blobs)) return outputs;
    if (IsOwnResult(net, outputs.back(), fitted, blobs)) {
      if (!NearlyEqual(outputs.front(), outputs.back())) independent_.insert(blobs);
      return outputs;
    }
  }
  batch_size_ = 1;
  outputs.resize(fitted.size());
  for (std::size_t i = 0; i < fitted.size(); ++i)
    outputs[i] = std::move(Forward(net, fitted.subspan(i, 1), blobs)[0]);
  return outputs;
}

}  // namespace infer::vision
