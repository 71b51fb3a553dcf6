"""Turns conformance cases into a prototxt, weights, inputs and the answers to expect."""

import importlib
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.job import Array, Refusal, WrongAnswer, last_words

Shape = tuple[int, ...]

PEER_TOLERANCE = 1e-3
"""Of the largest value. infer is held to the case's own tolerance, which is tighter."""

INT8_TOLERANCE = 0.5
"""For every engine. It only tells a rounded answer from a broken one: the weights are random."""


class Cases:
    """The conformance folder, with the modules that it brings along."""

    def __init__(self, root: Path) -> None:
        self.root = root
        sys.path.append(str(root))
        self.reader = importlib.import_module("cases")
        self.check = importlib.import_module("check")
        self.prototxt = importlib.import_module("prototxt")
        self.main_nets: list[str] = importlib.import_module("peers").NETS
        self.more_nets: list[str] = importlib.import_module("peers").MORE_NETS
        self.pretrained_nets = sorted(f.parent.name for f in root.glob("pretrained/*/case.json"))

    def find(self, name: str) -> Path:
        seeded = self.root / "zoo" / name
        return seeded if seeded.exists() else self.root / "pretrained" / name


@dataclass
class Call:
    files: list[Path]
    """One for each input."""
    shapes: list[Shape]
    expected: list[tuple[Array, dict[str, Any]]]
    """For each output its values, and how they are stored, as in a case.json."""
    repeats: int = 1
    """How many times over the batch holds what the expected values are for."""


class Network:
    """A case cut down to the layers that its compared outputs need, for every engine alike.

    That leaves out SSD's box decoding, which not every peer can run.
    """

    def __init__(self, cases: Cases, source: Path, folder: Path) -> None:
        self.cases, self.source, self.folder = cases, source, folder
        self.case = cases.reader.load(source)
        self.inputs: dict[str, Array] = cases.reader.inputs(self.case, source)
        self.shapes: list[Shape] = [array.shape for array in self.inputs.values()]
        self.definition = cases.prototxt.parse((source / self.case["model"]).read_text("latin-1"))
        self.outputs = self.cut_down()

        folder.mkdir(parents=True, exist_ok=True)
        self.model = folder / "model.prototxt"
        self.model.write_text(str(self.definition), "latin-1")
        self.weights: Path = folder / "weights.caffemodel"
        if not self.weights.exists():
            (draft := folder / "draft").mkdir(exist_ok=True)
            made = cases.reader.weights_file(self.case, source, draft)
            self.weights = made.rename(self.weights) if made.parent == draft else made

    def cut_down(self) -> dict[str, str]:
        """Returns the compared blobs that no layer reads, each with the layer that writes it."""
        compared = [
            name
            for name, spec in self.case["outputs"].items()
            if "priorbox" not in name and not spec.get("detections")
        ]
        needed, kept = {*compared, *self.inputs}, []
        read: set[str] = set()
        writers: dict[str, str] = {}
        for key, field in reversed(self.definition):
            if key in ("layer", "layers"):
                if needed.isdisjoint(field.all("top")):
                    continue
                for top in set(field.all("top")) - read:
                    writers.setdefault(top, field.get("name"))
                read.update(field.all("bottom"))
                needed |= read
            kept.append((key, field))
        self.definition[:] = reversed(kept)
        return {name: writers[name] for name in compared if name in writers}

    def save(self, arrays: list[Array], prefix: str) -> list[Path]:
        files = [self.folder / f"{prefix}{i}_{label(x.shape)}.npy" for i, x in enumerate(arrays)]
        for file, array in zip(files, arrays, strict=True):
            np.save(file, array)
        return files

    def own_call(self, repeats: int = 1) -> Call:
        """The case's input, so many times over in a batch, with the answer that Caffe gave."""
        arrays = [np.concatenate([array] * repeats) for array in self.inputs.values()]
        specs = [self.case["outputs"][name] for name in self.outputs]
        expected = [(np.load(self.source / spec["file"]), spec) for spec in specs]
        return Call(self.save(arrays, "own"), [x.shape for x in arrays], expected, repeats)

    def resized_call(self, height: int, width: int, infer: Path) -> Call:
        """The case's picture at another size, with the answer of infer's plain layers."""
        picture, *others = self.inputs.values()
        if picture.ndim != 4:
            raise Refusal("its input is not a picture")
        for axis, length in (2, height), (3, width):
            picture = picture.take(np.arange(length) * picture.shape[axis] // length, axis)
        arrays = [picture, *others]
        call = Call(self.save(arrays, "resized"), [x.shape for x in arrays], [])
        answers = [self.folder / f"plain{i}.npy" for i in range(len(self.outputs))]
        command = [str(infer), *self.run_arguments(call, answers), "-reference"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Refusal(last_words(done.stderr, done.returncode))
        call.expected = [(want, {"shape": list(want.shape)}) for want in map(np.load, answers)]
        return call

    def run_arguments(self, call: Call, answers: list[Path]) -> list[str]:
        """For `infer`, to make the call and write its outputs."""
        words = ["run", f"-model={self.model}", f"-weights={self.weights}"]
        words += [f"-input={b}={f}" for b, f in zip(self.inputs, call.files, strict=True)]
        return words + [f"-output={b}={f}" for b, f in zip(self.outputs, answers, strict=True)]

    def verify(self, engine: str, call: Call, answers: list[Path], int8: bool = False) -> None:
        tolerance = self.case["tolerance"] if engine == "infer" else PEER_TOLERANCE
        tolerance = INT8_TOLERANCE if int8 else tolerance
        for name, file, (want, spec) in zip(self.outputs, answers, call.expected, strict=True):
            got, size = np.load(file), call.repeats * math.prod(spec["shape"])
            if got.size != size:  # Some peers drop axes of length 1, so shapes may differ.
                raise WrongAnswer(f"{name} has {got.size} values, not {size}")
            for part in got.reshape(call.repeats, *spec["shape"]):
                if fault := self.cases.check.difference(part, want, spec, tolerance):
                    raise WrongAnswer(f"{name}: {fault}")


def label(shape: Shape) -> str:
    return "x".join(map(str, shape))
