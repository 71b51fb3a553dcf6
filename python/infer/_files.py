"""The files that go with a model."""

import os
import warnings
from typing import NamedTuple, TypeAlias

from infer import _core
from infer._blob import Array

File: TypeAlias = str | os.PathLike[str]


def read_mean(file: File) -> Array:
    """Reads a binaryproto, or a NumPy file if the name ends in .npy."""
    return _core.read_array(file)


def read_labels(file: File, encoding: str | None = None) -> list[str]:
    """Reads one label a line, or a list or a dictionary in JSON or Python, in the classes' order.

    `encoding` is a name that iconv knows, such as "gbk". Without it the file may be UTF-8 or
    UTF-16, and anything else is read as Windows-1252, with a warning.
    """
    labels, assumptions = _core.read_labels(file, encoding or "")
    for assumption in assumptions:
        warnings.warn(assumption, stacklevel=2)
    return labels


def load_plugin(file: File) -> None:
    """Loads a shared library of C++ layers, for the Nets that are made afterwards."""
    _core.load_plugin(file)


class Weights(NamedTuple):
    """The path of a caffemodel or, with its contents, what errors call those."""

    file: File
    contents: bytes | None = None

    @staticmethod
    def of(weights: "File | bytes | Weights") -> "Weights":
        if isinstance(weights, Weights):
            return weights
        return Weights("<caffemodel>", weights) if isinstance(weights, bytes) else Weights(weights)


def parse_model(
    model: File | bytes, level: int | None = None, stages: tuple[str, ...] = ()
) -> _core.Model:
    if isinstance(model, bytes):
        return _core.Model.parse(model, "<prototxt>", level, stages)
    return _core.Model.parse(_core.read_prototxt(model), os.fspath(model), level, stages)
