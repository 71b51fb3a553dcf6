#include <string>

#include "tools/common/command_line.hpp"
#include "tools/common/picture_names.hpp"
#include "tools/infer/blob_files.hpp"
#include "tools/infer/commands.hpp"

namespace infer::tool {
namespace {

/// A flag that takes one BLOB=FILE, or just a file, each time that it is given.
CLI::Option* AddBlobFiles(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                          const std::string& help) {
  return app.add_option(name, values, help)
      ->type_name("[BLOB=]FILE")
      ->allow_extra_args(false)
      ->check([](const std::string& value) {
        return IsBlobFile(value) ? "" : "expected BLOB=FILE, FILE.npy or a folder, not " + value;
      });
}

CLI::Option* AddModel(CLI::App& app, Flags& flags) {
  const auto add_file = [&app](const char* name, std::filesystem::path& file, const char* help) {
    return app
        .add_option_function<std::string>(
            name, [&file](const std::string& value) { file = value; }, help)
        ->type_name("FILE")
        ->check(cli::NonEmpty);
  };
  CLI::Option* model = add_file("--model", flags.model, "The network's .prototxt file");
  add_file("--weights", flags.weights, "The trained weights, usually a .caffemodel file")
      ->needs(model);
  return model;
}

std::string NoPicture(const std::string& value) {
  return cli::HasPictureExtension(value)
             ? value + " is named as a picture, but would hold a NumPy array; end it in .npy"
             : "";
}

void AddRun(CLI::App& parent, Flags& flags) {
  CLI::App& app = *parent.add_subcommand("run", "Run a network on inputs from NumPy .npy files");
  AddModel(app, flags)->required();
  AddBlobFiles(
      app, "--input", flags.inputs,
      "Read an input from a .npy file, and reshape the network to fit it. Can be repeated");
  AddBlobFiles(
      app, "--output", flags.outputs,
      "Write a blob to a .npy file as float32, or every blob into a folder. Can be repeated")
      ->required()
      ->check(NoPicture);
  cli::AddNetFlags(app, flags.net);
  app.footer(
      "Example:\n  infer run -model deploy.prototxt -weights net.caffemodel "
      "-input data=x.npy -output prob=y.npy");
}

void AddTime(CLI::App& parent, Flags& flags) {
  CLI::App& app =
      *parent.add_subcommand("time", "Time a network and its layers (by default ResNet-50)");
  AddModel(app, flags);
  cli::AddShapeFlag(app, flags.net);
  app.add_option("--iterations", flags.iterations,
                 "The number of forward passes to time (default: 50)")
      ->type_name("K")
      ->check(CLI::Range(1, 100'000'000).description(""));
  app.add_flag("--json", flags.json, "Print a JSON object, or an array of them for a list of GPUs");
  cli::AddNetFlags(app, flags.net, &flags.gpus);
  app.footer("Example:\n  infer time -model deploy.prototxt -shape data=8,3,224,224 -threads 4");
}

void AddInspect(CLI::App& parent, Flags& flags) {
  CLI::App& app = *parent.add_subcommand(
      "inspect", "Show a network's layers and shapes, and how they will be fused");
  AddModel(app, flags)->required();
  cli::AddShapeFlag(app, flags.net);
  cli::AddModelFlags(app, flags.net);
  cli::AddPrecisionFlags(app, flags.net, nullptr);
  app.add_flag("--dot", flags.dot, "Print the graph in Graphviz's DOT language instead");
  app.footer("Example:\n  infer inspect -model deploy.prototxt -dot | dot -Tsvg > net.svg");
}

void AddExport(CLI::App& parent, Flags& flags) {
  CLI::App& app = *parent.add_subcommand("export", "Convert a network to an ONNX model");
  AddModel(app, flags)->required();
  app.add_option("--output", flags.output_file, "The file to write")
      ->type_name("FILE.onnx")
      ->required()
      ->check(cli::NonEmpty);
  app.add_flag("--dynamic", flags.onnx.dynamic, "Make the input's height and width dynamic");
  app.add_flag("--fixed-batch", flags.onnx.fixed_batch,
               "Fix the batch size, which is otherwise dynamic");
  cli::AddShapeFlag(app, flags.net);
  cli::AddModelFlags(app, flags.net);
  app.footer(
      "Example:\n  infer export -model deploy.prototxt -weights net.caffemodel -output net.onnx");
}

void AddCalibrate(CLI::App& parent, Flags& flags) {
  CLI::App& app =
      *parent.add_subcommand("calibrate", "Record the value ranges that -precision int8 needs");
  AddModel(app, flags)->required();
  AddBlobFiles(app, "--input", flags.inputs,
               "Sample inputs, stacked along the first axis. They are run one at a time, unless "
               "-shape gives a batch size")
      ->required();
  app.add_option("--output", flags.output_file, "The calibration file to write")
      ->type_name("FILE")
      ->required()
      ->check(cli::NonEmpty);
  cli::AddMaxErrorFlag(app, flags.max_error);
  cli::AddShapeFlag(app, flags.net);
  cli::AddModelFlags(app, flags.net);
  cli::AddThreadsFlag(app, flags.net);
  app.footer(
      "Example:\n  infer calibrate -model deploy.prototxt -weights net.caffemodel "
      "-input data=samples.npy -output net.calibration");
}

void AddCompare(CLI::App& parent, Flags& flags) {
  CLI::App& app = *parent.add_subcommand(
      "compare", "Run one input in two ways, and find the first layer that differs");
  AddModel(app, flags)->required();
  app.add_option("SIDE", flags.sides,
                 "Two ways to run: first the trusted one, then the one to check (default: plain "
                 "plan). A single one is checked against plan. Each is plain (the reference "
                 "layers), plan (the optimized CPU code), gpu[:N], a precision such as int8, fp16 "
                 "or gpu:1:fp16, or a folder of .npy files")
      ->type_name("")
      ->expected(0, 2)
      ->check(cli::NonEmpty);
  AddBlobFiles(app, "--input", flags.inputs,
               "Read an input from a .npy file (default: from a SIDE that is a folder, or else "
               "random numbers with a fixed seed)");
  app.add_option("--tolerance", flags.tolerance,
                 "The difference allowed, as a fraction of the blob's largest magnitude (default: "
                 "1e-4, but 2e-2 for tf32 and fp16, and 0.2 for int8)")
      ->type_name("T")
      ->check(CLI::Range(0.0, 1e30).description(""));
  app.add_flag("--json", flags.json, "Print the result as a JSON object");
  cli::AddCalibrationFlag(app, flags.net);
  cli::AddShapeFlag(app, flags.net);
  cli::AddModelFlags(app, flags.net);
  app.footer(
      "Examples:\n"
      "  infer compare -model deploy.prototxt -weights net.caffemodel -input x.npy plan gpu\n"
      "  infer compare -model deploy.prototxt -weights net.caffemodel caffe_dump/ plan");
}

void AddDeviceQuery(CLI::App& parent, Flags& flags) {
  CLI::App& app =
      *parent.add_subcommand("device_query", "List the GPUs, or explain why none can be used");
  cli::AddGpuFlag(app, flags.net,
                  "Also run a small network on this GPU, and compare its result with the CPU's");
  app.add_flag("--json", flags.json, "Print the result as a JSON object");
  app.footer("Example:\n  infer device_query -gpu 0");
}

int Main(int argc, char** argv) {
  CLI::App app("Runs Caffe models.", "infer");
  Flags flags;
  AddRun(app, flags);
  AddTime(app, flags);
  AddInspect(app, flags);
  AddExport(app, flags);
  AddCalibrate(app, flags);
  AddCompare(app, flags);
  AddDeviceQuery(app, flags);
  app.require_subcommand(0, 1);
  for (CLI::App* command : app.get_subcommands({})) command->group("Commands");
  app.footer(
      "To run a model on pictures or videos, use the programs classify, detect, segment and "
      "transform.\n\n"
      "Examples:\n"
      "  infer inspect -model deploy.prototxt\n"
      "  infer time -model deploy.prototxt -gpu 0\n"
      "  infer run -help");
  return cli::Main(app, argc, argv, [&] {
    if (app.got_subcommand("run")) {
      Run(flags);
    } else if (app.got_subcommand("time")) {
      Time(flags);
    } else if (app.got_subcommand("inspect")) {
      Inspect(flags);
    } else if (app.got_subcommand("export")) {
      Export(flags);
    } else if (app.got_subcommand("calibrate")) {
      Calibrate(flags);
    } else if (app.got_subcommand("compare")) {
      return Compare(flags) ? 0 : 1;
    } else if (app.got_subcommand("device_query")) {
      DeviceQuery(flags);
    } else {
      throw CLI::RequiredError(
          "A command (run, time, inspect, export, calibrate, compare or device_query)");
    }
    return 0;
  });
}

}  // namespace
}  // namespace infer::tool

// NOLINTNEXTLINE(bugprone-exception-escape): declaring flags throws only if they clash.
int main(int argc, char** argv) { return infer::tool::Main(argc, argv); }
