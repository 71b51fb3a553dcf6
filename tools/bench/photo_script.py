"""What a user of OpenCV and ONNX Runtime would write in place of `classify` and `detect`.

    python -m bench.photo_script classify|detect MODEL.onnx FOLDER THREADS WORKERS

Each of the workers takes one picture at a time, and the threads are shared out among them. It
prints JSON: the time from loading the model to the last answer, and for each picture the best class
or the number of faces.
"""

import json
import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

LEVELS = {8: [10, 16, 24], 16: [32, 48], 32: [64, 96], 64: [128, 192, 256]}  # UltraFace's.


class Script:
    def __init__(self, model: str, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(model, options)
        self.input = self.session.get_inputs()[0]
        height, width = self.input.shape[2:]
        self.size = width, height
        self.priors = np.array(
            [
                [min((x + 0.5) * stride, width), min((y + 0.5) * stride, height), side, side]
                for stride, sides in LEVELS.items()
                for y in range(math.ceil(height / stride))
                for x in range(math.ceil(width / stride))
                for side in sides
            ]
        )

    def run(self, file: Path, outputs: list[str] | None, **settings: Any) -> Any:
        picture: Any = cv2.imread(str(file))
        blob = cv2.dnn.blobFromImage(picture, size=self.size, **settings)
        return [each[0] for each in self.session.run(outputs, {self.input.name: blob})]

    def classify(self, file: Path) -> int:
        (scores,) = self.run(file, None, mean=(104, 117, 123))
        return int(np.argmax(scores))

    def detect(self, file: Path) -> int:
        offsets, scores = self.run(
            file, ["boxes", "scores"], scalefactor=1 / 128, mean=(127, 127, 127), swapRB=True
        )
        likely = scores[:, 1] >= 0.7
        offsets, priors = offsets[likely], self.priors[likely]
        sizes = priors[:, 2:] * np.exp(0.2 * offsets[:, 2:])
        corners = priors[:, :2] + 0.1 * offsets[:, :2] * priors[:, 2:] - sizes / 2
        boxes = np.hstack([corners, sizes]).tolist()
        return len(cv2.dnn.NMSBoxes(boxes, scores[likely, 1].tolist(), 0.7, 0.3))


def main(task: str, model: str, folder: str, threads: str, workers: str) -> None:
    start = time.perf_counter()
    answer = getattr(Script(model, int(threads) // int(workers)), task)
    with ThreadPoolExecutor(int(workers)) as pool:
        answers = list(pool.map(answer, sorted(Path(folder).iterdir())))
    print(json.dumps({"ms": 1e3 * (time.perf_counter() - start), "answers": answers}))


if __name__ == "__main__":
    main(*sys.argv[1:])
