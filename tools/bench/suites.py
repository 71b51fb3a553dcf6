"""What is measured: one suite for each of the project's targets."""

import json
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bench import photo_folders
from bench.contest import Contest, Score
from bench.job import Refusal
from bench.networks import Call, Cases, Network
from bench.runners import Entry
from bench.tables import (
    ClonesTable,
    FolderTable,
    GrowthTable,
    Int8Table,
    OverheadTable,
    PythonTable,
    Row,
    StartupTable,
    Table,
)

TINY_NETS = "lenet_mnist", "mtcnn_det1", "mtcnn_det2", "mtcnn_det3"
PYRAMID_NET = "mtcnn_det1"
THROUGHPUT_NETS = "squeezenet_v1.1", "mobilenet_v2", "resnet50"
SCALING_NETS = "squeezenet_v1.1", "mobilenet_v2", "resnet18"  # These take pictures of any size.
INT8_NETS = "squeezenet_v1.1", "mobilenet_v1", "mobilenet_v2", "bvlc_googlenet", "resnet50"
INT8_ENGINES = "infer", "onnxruntime", "openvino"
AVX2_ONLY = {"infer": {"INFER_ISA": "avx2"}, "openvino": {"ONEDNN_MAX_CPU_ISA": "AVX2"}}
BATCH = 32
GROWTH = 10

# MTCNN's usual search of a 640x480 picture, for faces of 20 pixels and more.
PICTURE, WINDOW, SMALLEST_FACE, PYRAMID_STEP = (480, 640), 12, 20, 0.709


@dataclass
class Bench:
    cases: Cases
    contest: Contest
    scratch: Path
    engines: Sequence[str]
    threads: Sequence[int]
    cores: int
    chosen_nets: Sequence[str]
    networks: dict[str, Network] = field(default_factory=dict)
    overheads: dict[int, dict[str, Score]] = field(default_factory=dict)

    def nets(self, usual: Sequence[str]) -> Iterator[tuple[str, Network]]:
        for name in self.chosen_nets or usual:
            print(f"  {name}", file=sys.stderr)
            if name not in self.networks:
                self.networks[name] = Network(
                    self.cases, self.cases.find(name), self.scratch / name
                )
            yield name, self.networks[name]

    def entries(
        self, net: Network, calls: list[Call], threads: int, clones: int = 1
    ) -> dict[str, Entry]:
        return {engine: Entry(engine, net, calls, threads, clones) for engine in self.engines}

    def resized(self, net: Network, size: Sequence[int]) -> Call:
        return net.resized_call(size[0], size[1], self.contest.programs / "infer")

    def less_python(self, scores: dict[str, Score], net: Network, calls: int) -> dict[str, Score]:
        """Takes off, for each call, all that a peer needs for a network that does next to nothing.

        That includes the peer's own fixed cost of a call, so it errs in the peer's favour.
        """
        outputs = len(net.outputs)
        if outputs not in self.overheads:
            empty = empty_network(self.cases, self.scratch / f"empty{outputs}", outputs)
            entries = self.entries(empty, [empty.own_call()], threads=1)
            entries.pop("infer", None)
            self.overheads[outputs] = self.contest.warm(entries)
        for engine, overhead in self.overheads[outputs].items():
            score = scores[engine]
            if score.fault:
                continue
            if overhead.fault or calls * overhead.ms >= score.ms:
                score.fail(Refusal(f"Python's share is unknown: {overhead.fault or 'too noisy'}"))
            else:
                score.python_ms = calls * overhead.ms
        return scores


def empty_network(cases: Cases, folder: Path, outputs: int) -> Network:
    """Writes a case with one input value, and a ReLU of it for each output."""
    folder.mkdir(parents=True, exist_ok=True)
    one = np.ones((1, 1, 1, 1), np.float32)
    np.save(folder / "one.npy", one)
    names = [f"y{i}" for i in range(outputs)]
    layers = [f'layer {{ name: "{y}" type: "ReLU" bottom: "x" top: "{y}" }}' for y in names]
    header = 'input: "x" input_shape { dim: 1 dim: 1 dim: 1 dim: 1 }'
    (folder / "deploy.prototxt").write_text("\n".join([header, *layers]))
    case = {
        "model": "deploy.prototxt",
        "weights": [],
        "inputs": {"x": "one.npy"},
        "outputs": {name: {"file": "one.npy", "shape": one.shape} for name in names},
    }
    (folder / "case.json").write_text(json.dumps(case))
    return Network(cases, folder, folder)


def pyramid_sizes() -> Iterator[list[int]]:
    scale = WINDOW / SMALLEST_FACE
    while min(PICTURE) * scale >= WINDOW:
        yield [math.ceil(side * scale) for side in PICTURE]
        scale *= PYRAMID_STEP


def on(threads: int) -> str:
    return f"{threads} thread{'s' if threads > 1 else ''}"


def with_latencies(table: Table, bench: Bench, nets: Sequence[str], threads: int) -> Table:
    for name, net in bench.nets(nets):
        entries = bench.entries(net, [net.own_call()], threads)
        table.rows.append(Row(name, bench.contest.warm(entries)))
    return table


def latency(bench: Bench) -> Iterator[Table]:
    for threads in bench.threads:
        table = Table(f"Latency, {on(threads)}", target=1.6, floor=1.05)
        yield with_latencies(table, bench, bench.cases.main_nets, threads)


def more(bench: Bench) -> Iterator[Table]:
    threads = max(bench.threads)
    table = Table(f"Further networks, {on(threads)}", target=1.5, floor=1.05)
    yield with_latencies(table, bench, bench.cases.more_nets, threads)


def pretrained(bench: Bench) -> Iterator[Table]:
    threads = max(bench.threads)
    table = Table(f"Trained networks on their own inputs, {on(threads)}", target=1.0, floor=1.0)
    yield with_latencies(table, bench, bench.cases.pretrained_nets, threads)


def int8(bench: Bench) -> Iterator[Table]:
    threads = max(bench.threads)
    table = Int8Table(f"int8, {on(threads)}", target=1.2)
    for name, net in bench.nets(INT8_NETS):
        calls = [net.own_call()]
        entries = {
            engine: Entry(engine, net, calls, threads, int8=True)
            for engine in INT8_ENGINES
            if engine in bench.engines
        }
        entries[Int8Table.FP32] = Entry("infer", net, calls, threads)
        table.rows.append(Row(name, bench.contest.warm(entries)))
    yield table


def avx2(bench: Bench) -> Iterator[Table]:
    for threads in bench.threads:
        table = Table(f"Latency with AVX2 only, {on(threads)}", target=1.1)
        for name, net in bench.nets(bench.cases.main_nets):
            entries = {
                engine: Entry(engine, net, [net.own_call()], threads, environment=cap)
                for engine, cap in AVX2_ONLY.items()
                if engine in bench.engines
            }
            table.rows.append(Row(name, bench.contest.warm(entries)))
        yield table


def startup(bench: Bench) -> Iterator[Table]:
    threads = max(bench.threads)
    table = StartupTable(f"From files to the first result, {on(threads)}", target=2)
    for name, net in bench.nets(["resnet50"]):
        entries = bench.entries(net, [net.own_call()], threads)
        table.rows.append(Row(name, bench.contest.cold(entries)))
    yield table


def tiny(bench: Bench) -> Iterator[Table]:
    for threads in bench.threads:
        table = OverheadTable(f"Tiny networks, {on(threads)}", "µs", target=1.25)
        for name, net in bench.nets(TINY_NETS):
            scores = bench.contest.warm(bench.entries(net, [net.own_call()], threads))
            table.rows.append(Row(name, bench.less_python(scores, net, calls=1)))
            if name == PYRAMID_NET:
                table.rows += pyramid(bench, net, threads)
        yield table


def pyramid(bench: Bench, net: Network, threads: int) -> Iterator[Row]:
    """As for a video, whose sizes come again, and as for a picture of a size not yet seen."""
    levels = [bench.resized(net, size) for size in pyramid_sizes()]
    scores = bench.contest.warm(bench.entries(net, levels, threads))
    yield Row("pyramid, repeated", bench.less_python(scores, net, len(levels)))
    warm_up = bench.resized(net, (WINDOW, WINDOW))
    scores = bench.contest.unseen(bench.entries(net, [warm_up, *levels], threads))
    yield Row("pyramid, first time", bench.less_python(scores, net, len(levels)))


def throughput(bench: Bench) -> Iterator[Table]:
    batched = Table(f"A batch of {BATCH}, {on(bench.cores)}", "ms a batch", target=1.25, floor=1.05)
    title = f"One single-threaded clone on each of {bench.cores} cores"
    cloned = ClonesTable(title, "ms a picture", target=1.25, floor=1.05)
    for name, net in bench.nets(THROUGHPUT_NETS):
        entries = bench.entries(net, [net.own_call(BATCH)], bench.cores)
        batched.rows.append(Row(name, bench.contest.warm(entries)))
        entries = bench.entries(net, [net.own_call()], threads=1, clones=bench.cores)
        weights_mb = net.weights.stat().st_size * 1e-6
        cloned.rows.append(Row(name, bench.contest.cloned(entries), weights_mb))
    yield from (batched, cloned)


def scaling(bench: Bench) -> Iterator[Table]:
    if "infer" not in bench.engines:
        return
    threads = max(bench.threads)
    title = f"infer at {GROWTH} times the batch or the pixels, {on(threads)}"
    table = GrowthTable(title, factor=GROWTH)
    for name, net in bench.nets(SCALING_NETS):

        def compare(larger: Call, net: Network = net) -> dict[str, Score]:
            calls = {"usual size": net.own_call(), "larger": larger}
            return bench.contest.warm(
                {size: Entry("infer", net, [call], threads) for size, call in calls.items()}
            )

        table.rows.append(Row(f"{name}, batch", compare(net.own_call(GROWTH))))
        try:
            size = [round(side * math.sqrt(GROWTH)) for side in net.shapes[0][-2:]]
            scores = compare(bench.resized(net, size))
        except Refusal as refusal:
            scores = {"larger": Score(fault=str(refusal))}
        table.rows.append(Row(f"{name}, pixels", scores))
    yield table


def python(bench: Bench) -> Iterator[Table]:
    if "infer" not in bench.engines:
        return
    from bench import python_calls  # Only this suite needs the package to have been built.

    threads = max(bench.threads)
    table = PythonTable(f"A Forward from Python, {on(threads)}", most=0.05)
    for name, net in bench.nets(["squeezenet_v1.1"]):
        seconds = bench.contest.rounds * bench.contest.seconds
        for interface, (bare, whole) in python_calls.measure(net, threads, seconds).items():
            table.rows.append(
                Row(f"{name}, {interface}", {"C++": Score([bare]), "Python": Score([whole])})
            )
    yield table


def photos(bench: Bench) -> Iterator[Table]:
    if not {"infer", "onnxruntime"} <= set(bench.engines):
        return
    table = FolderTable(f"A folder of photos, {on(bench.cores)}", "ms a picture", floor=1.3)
    table.rows += photo_folders.measure(bench.cases, bench.contest, bench.scratch, bench.cores)
    yield table


SUITES: dict[str, Callable[[Bench], Iterator[Table]]] = {
    suite.__name__: suite
    for suite in (
        latency,
        more,
        pretrained,
        int8,
        avx2,
        startup,
        tiny,
        throughput,
        scaling,
        python,
        photos,
    )
}
