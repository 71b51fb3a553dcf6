"""Makes a peer's int8 model with that peer's own tool: quantize.py ENGINE IN.onnx OUT SAMPLE.npy"""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from bench.job import Array
from bench.worker import import_without_telemetry


def for_onnxruntime(source: str, target: str, samples: list[Array]) -> None:
    tools = import_without_telemetry("onnxruntime.quantization")
    tools.quant_pre_process(source, target, skip_symbolic_shape=True)
    name = import_without_telemetry("onnx").load(target).graph.input[0].name
    feeds = ({name: sample} for sample in samples)
    tools.quantize_static(
        target,
        target,
        SimpleNamespace(get_next=lambda: next(feeds, None)),
        per_channel=True,
        # As its manual advises, since its sums saturate without VNNI.
        reduce_range="vnni" not in Path("/proc/cpuinfo").read_text(),
        activation_type=tools.QuantType.QUInt8,
    )


def for_openvino(source: str, target: str, samples: list[Array]) -> None:
    openvino, nncf = import_without_telemetry("openvino"), import_without_telemetry("nncf")
    model = openvino.Core().read_model(source)
    model = nncf.quantize(model, nncf.Dataset(samples), subset_size=len(samples))
    # The weights go into a file beside it.
    openvino.serialize(model, target, Path(source).with_suffix(".int8.bin"))


if __name__ == "__main__":
    engine, source, target, samples = sys.argv[1:]
    quantize = {"onnxruntime": for_onnxruntime, "openvino": for_openvino}[engine]
    quantize(source, target, list(np.load(samples)[:, None]))
