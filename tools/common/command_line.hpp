#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "infer/net.hpp"
#include "tools/common/gpu.hpp"

namespace infer::cli {

/// Adds -gpu, which fills in `options`. With `several`, it takes a list or "all" too, and `options`
/// get the first of those.
CLI::Option* AddGpuFlag(CLI::App& app, NetOptions& options, const std::string& help,
                        GpuList* several = nullptr);

/// A check for a flag, since an unset variable of the shell must not pass for no flag at all.
std::string NonEmpty(const std::string& text);

void AddShapeFlag(CLI::App& app, NetOptions& options);

/// Adds -level, -stage, -until, -fork, -phase, and -plugin, which loads its library as it is
/// parsed.
void AddModelFlags(CLI::App& app, NetOptions& options);

CLI::Option* AddCalibrationFlag(CLI::App& app, NetOptions& options);
CLI::Option* AddMaxErrorFlag(CLI::App& app, double& max_error);
void AddThreadsFlag(CLI::App& app, NetOptions& options);

/// Adds -precision and -calibration. `gpu` is the flag that a GPU's precision needs, or null.
void AddPrecisionFlags(CLI::App& app, NetOptions& options, const CLI::Option* gpu);

/// Adds the model's and the precision's flags, and -gpu, -tune, -threads and -reference.
void AddNetFlags(CLI::App& app, NetOptions& options, GpuList* several = nullptr);

/// The whole of a `main`: parses the arguments into `app`, calls `run`, and returns the exit
/// status. That is 2 for wrong usage (`run` may throw a CLI::ParseError too), 1 for any other
/// exception or a failed write to standard output, and otherwise what `run` returned.
///
/// Declare flags as `--gpu`. Users may write them with one dash as well, as Caffe's were, and the
/// help shows them so.
int Main(CLI::App& app, int argc, char** argv, const std::function<int()>& run);

}  // namespace infer::cli
