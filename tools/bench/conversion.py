"""Writes a network in each engine's own format, once."""

import importlib.metadata
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.job import Refusal, last_words
from bench.networks import Call, Network, Shape, label

# MNN's `mnnconvert` command wraps this call, but also installs a logging client and reports to it.
MNN_CONVERTER = "import sys, _tools; _tools.mnnconvert(sys.argv)"


class Model(NamedTuple):
    files: list[Path]
    inputs: list[str]
    outputs: list[str]


def once(file: Path, write: Callable[[Path], None]) -> Path:
    """Has `write` make the file, unless it is there or has failed before."""
    failure = file.with_name(f"{file.name}.failed")
    if failure.exists():
        raise Refusal(failure.read_text())
    if not file.exists():
        draft = file.with_name(f"draft_{file.name}")
        draft.unlink(missing_ok=True)
        try:
            write(draft)
        except Refusal as refusal:
            failure.write_text(str(refusal))
            raise
        draft.rename(file)
    return file


def run_converter(name: str, command: list[str | Path], product: Path) -> None:
    done = subprocess.run(
        command, cwd=product.parent, capture_output=True, text=True, errors="replace"
    )
    if not product.exists():
        raise Refusal(f"{name}: {last_words(done.stdout + done.stderr, done.returncode)}")


def write_onnx(infer: Path, net: Network, shapes: list[Shape], any_size: bool, file: Path) -> None:
    command: list[str | Path] = [infer.resolve(), "export", "-output", file, "-fixed-batch"]
    command += ["-model", net.model, "-until", ",".join(net.outputs)]
    if net.weights.stat().st_size:
        command += ["-weights", net.weights]
    for name, shape in zip(net.inputs, shapes, strict=True):
        command += ["-shape", f"{name}={','.join(map(str, shape))}"]
    run_converter("infer export", [*command, "-dynamic"] if any_size else command, file)


def write_mnn(exported: Path, file: Path) -> None:
    flags: list[str | Path] = ["-f", "ONNX", "--modelFile", exported, "--MNNModel", file]
    run_converter("mnnconvert", [sys.executable, "-c", MNN_CONVERTER, *flags], file)


def write_ncnn(exported: Path, sizes: list[list[Shape]], weights: Path, file: Path) -> None:
    """Two sizes tell pnnx which axes vary."""
    pnnx = str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
    flags = ["fp16=0", f"ncnnparam={file}", f"ncnnbin={weights}"]
    flags += [f"{unused}=/dev/null" for unused in ("pnnxparam", "pnnxbin", "pnnxpy", "ncnnpy")]
    for flag, shapes in zip(("inputshape", "inputshape2"), sizes, strict=False):
        flags.append(f"{flag}={','.join(map(str, map(list, shapes)))}".replace(" ", ""))
    run_converter("pnnx", [pnnx, exported, *flags], file)
    for leftover in exported.parent.glob(f"{exported.stem}.pnnx*"):
        leftover.unlink()


def convert(net: Network, engine: str, calls: list[Call], programs: Path) -> Model:
    """The model is for the calls' one shape, or for any height and width if they have several."""
    if engine in ("infer", "opencv"):
        outputs = net.outputs.values() if engine == "opencv" else net.outputs
        return Model([net.model, net.weights], list(net.inputs), list(outputs))

    any_size = len(calls) > 1
    sizes = [call.shapes for call in calls[:2]]
    if engine == "ncnn":  # It takes the pictures of a batch one by one.
        sizes = [[(1, *shape[1:]) for shape in shapes] for shapes in sizes]
    stem = net.folder / ("any_size" if any_size else f"size_{label(sizes[0][0])}")
    exported = once(
        stem.with_suffix(".onnx"),
        lambda f: write_onnx(programs / "infer", net, sizes[0], any_size, f),
    )
    files, inputs, results = [exported], list(net.inputs), list(net.outputs)
    if engine == "mnn":
        files = [once(stem.with_suffix(".mnn"), lambda file: write_mnn(exported, file))]
    elif engine == "ncnn":
        weights = stem.with_suffix(".bin")
        graph = once(stem.with_suffix(".param"), lambda f: write_ncnn(exported, sizes, weights, f))
        files, inputs = [graph, weights], [f"in{i}" for i in range(len(inputs))]
        # pnnx numbers the outputs, which the export has sorted by name.
        results = [f"out{sorted(net.outputs).index(name)}" for name in net.outputs]
    return Model(files, inputs, results)


def quantize(net: Network, engine: str, model: Model, call: Call, programs: Path) -> Model:
    """Each engine's own tool calibrates on the call's input, and may use int8 for every layer."""
    samples = call.files[0]

    def write(file: Path) -> None:
        command: list[str | Path] = [sys.executable, "-m", "bench.quantize", engine]
        command += [model.files[0], file, samples]
        if engine == "infer":
            command = [
                programs / "infer",
                "calibrate",
                "-model",
                net.model,
                "-weights",
                net.weights,
            ]
            command += ["-input", samples, "-output", file, "-max-error", "1e30"]
        run_converter(f"{engine}'s calibration", command, file)

    suffix = {"infer": ".calibration", "onnxruntime": ".int8.onnx", "openvino": ".int8.xml"}[engine]
    made = once(model.files[0].with_suffix(suffix), write)
    return model._replace(files=[*model.files, made] if engine == "infer" else [made])
