"""`classify` and `detect` on folders of JPEGs, beside photo_script.py."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

from bench.contest import Contest, Score
from bench.job import WrongAnswer
from bench.networks import Cases
from bench.tables import FolderTable, Row

TASKS = {
    "classify": ("squeezenet_deep_compression", ["-mean", "104,117,123", "-top", "1"]),
    "detect": ("ultraface_rfb320", ["-preset", "ultraface"]),
}
FOLDERS = {"web photos": (1000, None), "12 megapixels": (100, (4000, 3000))}
"""The number of pictures, and the size that the sample photos are enlarged to."""


def fill(folder: Path, samples: list[Path], count: int, size: tuple[int, int] | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    contents = [sample.read_bytes() for sample in samples]
    if size:
        pictures: list[Any] = [cv2.imread(str(sample)) for sample in samples]
        contents = [cv2.imencode(".jpg", cv2.resize(each, size))[1].tobytes() for each in pictures]
    for i in range(count):
        (folder / f"{i:04}.jpg").write_bytes(contents[i % len(contents)])


def run_program(command: list[str | Path]) -> tuple[float, list[int]]:
    """The time of the whole process, and its answers in the script's form."""
    start = time.perf_counter()
    printed = subprocess.run([*command, "-json"], capture_output=True, check=True).stdout
    ms = 1e3 * (time.perf_counter() - start)
    return ms, [
        len(entry["detections"]) if "detections" in entry else entry["predictions"][0]["index"]
        for entry in json.loads(printed)
    ]


def measure(cases: Cases, contest: Contest, scratch: Path, threads: int) -> Iterator[Row]:
    samples = sorted((cases.root.parent / "samples/images").glob("*.jpg"))
    for task, (name, flags) in TASKS.items():
        model, weights = (cases.find(name) / f for f in ("deploy.prototxt", "weights.caffemodel"))
        onnx = scratch / f"{name}.onnx"
        export: list[str | Path] = ["export", "-model", model, "-weights", weights, "-output", onnx]
        subprocess.run([contest.programs / "infer", *export], capture_output=True, check=True)
        for title, (count, size) in FOLDERS.items():
            fill(folder := scratch / title, samples, count, size)
            program = [contest.programs / task, model, weights, folder]
            script = [sys.executable, "-m", "bench.photo_script", task, str(onnx), str(folder)]
            scores = {column: Score() for column in FolderTable.COLUMNS}
            for _ in range(contest.rounds):
                ms, answers = run_program([*program, *flags, "-threads", str(threads)])
                scores["infer"].rounds_ms.append(ms / count)
                for column, workers in (FolderTable.SCRIPT, 1), (FolderTable.THREADED, threads):
                    reply = json.loads(
                        subprocess.check_output([*script, str(threads), str(workers)])
                    )
                    scores[column].rounds_ms.append(reply["ms"] / count)
                    if reply["answers"] != answers:
                        scores[column].fail(WrongAnswer("its answers differ from infer's"))
            yield Row(f"{task}, {title}", scores)
