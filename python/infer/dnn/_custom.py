"""Layers that a program adds with `cv2.dnn_registerLayer`.

The compiled module calls `is_registered`, `CustomLayer` and `check_signals` during a forward.
"""

import operator
from typing import Any

from infer import _core
from infer._blob import Array
from infer.dnn._arrays import as_floats

check_signals = _core.check_signals

_registered: dict[str, list[Any]] = {}


def registerLayer(type: str, layer_class: Any) -> None:
    """Adds or replaces a type, also for the Nets that are loaded but have not yet run.

    The class has `__init__(params, blobs)`, `getMemoryShapes(inputs)` and `forward(inputs)`.
    """
    _registered.setdefault(type, []).append(layer_class)


def unregisterLayer(type: str) -> None:
    """Undoes the latest registration of that type."""
    if _registered.get(type):
        _registered[type].pop()


def is_registered(kind: str) -> bool:
    return bool(_registered.get(kind))


class CustomLayer:
    """Makes an object of the registered class, and converts what goes to it and what comes back."""

    def __init__(self, kind: str, fields: dict[str, list[Any]], blobs: list[Array]) -> None:
        params = {name: each[0] if len(each) == 1 else tuple(each) for name, each in fields.items()}
        self._layer = _registered[kind][-1](params, tuple(blobs))

    def output_shapes(self, inputs: list[list[int]]) -> list[list[int]]:
        shapes = self._layer.getMemoryShapes([tuple(shape) for shape in inputs])
        return [[operator.index(length) for length in shape] for shape in shapes]

    def forward(self, inputs: list[Array]) -> list[Array]:
        return [as_floats(result) for result in self._layer.forward(inputs)]
