"""Runs a script that was written for pycaffe, or for OpenCV 4's Caffe importer, unchanged.

python -m infer SCRIPT [ARGUMENT...]
python -m infer -m MODULE [ARGUMENT...]
python -m infer --demo       classifies a picture with the embedded model
python -m infer --version
"""

import importlib
import runpy
import sys
from pathlib import Path

import numpy as np

import infer


def demo() -> None:
    package = Path(__file__).parent
    folder = package / "fashion"
    settings = infer.Params(infer._core.read_params(folder / "preprocess.prototxt"))
    picture = np.load(package / "sneaker.npy")
    pixels = (picture - settings.require("mean", float)) * settings.require("scale", float)

    net = infer.Net(folder / "deploy.prototxt", folder / "weights.caffemodel")
    scores = net.forward(pixels[None, None])["prob"][0]
    labels = infer.read_labels(folder / "labels.txt")
    for index in np.argsort(-scores)[:5]:
        print(f'{scores[index]:.4f} - "{labels[index]}"')


def main(arguments: list[str]) -> int:
    match arguments:
        case ["--demo"]:
            demo()
        case ["--version"]:
            print("infer", infer.__version__)
        case ["-h" | "--help"]:
            print(__doc__)
        case ["-m", module, *_]:
            importlib.import_module("infer.compat")
            sys.argv = arguments[1:]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if not script.startswith("-"):
            if not Path(script).exists():
                print(f"infer: {script}: no such file", file=sys.stderr)
                return 2
            importlib.import_module("infer.compat")
            sys.argv = arguments
            # As `python SCRIPT` would have it. The flag is new in Python 3.11.
            if not getattr(sys.flags, "safe_path", sys.flags.isolated):
                sys.path[0] = str(Path(script).resolve().parent)
            runpy.run_path(script, run_name="__main__")
        case _:
            print(__doc__, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
