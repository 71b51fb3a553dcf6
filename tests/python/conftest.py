import os
from pathlib import Path

import numpy as np
import pytest

import infer

ROOT = Path(__file__).resolve().parents[2]
FASHION = ROOT / "models" / "fashion"
BUILD = Path(os.environ.get("INFER_BUILD", ROOT / "build"))


def layer(kind, bottoms, tops, fields="", name=None):
    """It is named for its first top, unless it is given a name."""
    wires = [f'bottom: "{b}"' for b in bottoms.split()] + [f'top: "{t}"' for t in tops.split()]
    name = name or tops.split()[0]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(wires)} {fields} }}\n'


def source(name, *shape):
    return layer("Input", "", name, f"input_param {{ shape {{ dim: {list(shape)} }} }}")


def conv(bottom, top, outputs, more="", name=None):
    fields = f"num_output: {outputs} kernel_size: 3 pad: 1 {more}"
    return layer("Convolution", bottom, top, f"convolution_param {{ {fields} }}", name)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def photo(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


SMALL = (
    source("x", 1, 3, 6, 6)
    + conv("x", "a", 4, name="conv")
    + layer("Scale", "a", "a", "scale_param { bias_term: true }", "scale")
    + layer("ReLU", "a", "a", name="relu")
    + conv("a", "b", 2)
    + layer("Softmax", "b", "y")
)


@pytest.fixture
def files(tmp_path):
    """Writes a prototxt, and a caffemodel with seeded weights for it. Returns both paths."""

    def write(text=SMALL, **options):
        model, weights = tmp_path / "net.prototxt", tmp_path / "net.caffemodel"
        model.write_text(text)
        net = infer.Net(model, **options)
        for seed, weight in enumerate(w for each in net.layers for w in each.weights):
            weight.data[...] = noise(*weight.shape, seed=seed) / 3
        net.save(weights)
        return str(model), str(weights)

    return write
