"""The types that pycaffe has in its compiled module. Programs name them by this path."""

import enum
import importlib
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

import infer
from infer._blob import Array
from infer.caffe._left_out import TRAINING, LeftOut, LeftOutAttribute


class Phase(enum.IntEnum):
    """A number, as in BVLC's Caffe, that prints as its name, as in py-faster-rcnn's."""

    TRAIN = 0
    TEST = 1

    def __str__(self) -> str:
        return self.name


TRAIN, TEST = Phase.TRAIN, Phase.TEST


class Blob:
    diff = _gpu_diff_ptr = LeftOutAttribute(f"a blob's diff, {TRAINING}")
    _gpu_data_ptr = LeftOutAttribute("a blob's _gpu_data_ptr; use its data, which is on the host")

    def __init__(self, blob: infer.Blob) -> None:
        self._blob = blob

    @property
    def data(self) -> Array:
        return self._blob.data

    @property
    def shape(self) -> tuple[int, ...]:
        return self._blob.shape

    def reshape(self, *shape: SupportsIndex) -> None:
        self._blob.reshape(*shape)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def num(self) -> int:
        return self._axis(0)

    @property
    def channels(self) -> int:
        return self._axis(1)

    @property
    def height(self) -> int:
        return self._axis(2)

    @property
    def width(self) -> int:
        return self._axis(3)

    def _axis(self, axis: int) -> int:
        if len(self.shape) > 4:
            raise infer.Error(f"shape {self.shape} has more axes than num, channels, height, width")
        return (*self.shape, 1, 1, 1, 1)[axis]


class BlobVec(list[Blob]):
    def __init__(
        self, blobs: Iterable[infer.Blob] = (), add: Callable[..., infer.Blob] | None = None
    ) -> None:
        super().__init__(map(Blob, blobs))
        self._add = add

    def add_blob(self, *shape: int) -> None:
        """Declares a weight, in the setup of a Python layer."""
        if self._add is None:
            raise infer.Error("a layer can add weights only in its setup")
        self.append(Blob(self._add(*shape)))


class Layer:
    """What `net.layers` holds, and the base of a layer of `type: "Python"`."""

    type = "Python"
    phase = TEST
    param_str = param_str_ = ""
    blobs: BlobVec

    def __init__(self, param: object = None) -> None:
        pass

    def setup(self, bottom: BlobVec, top: BlobVec) -> None:
        pass

    def reshape(self, bottom: BlobVec, top: BlobVec) -> None:
        pass

    def forward(self, bottom: BlobVec, top: BlobVec) -> None:
        raise NotImplementedError(f"{self.__class__.__name__} has no forward")


class PythonLayer(infer.Layer):
    """Runs a Layer in the engine."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        layer.blobs = BlobVec(add=self.add_weight)

    @classmethod
    def named_in(cls, params: infer.Params) -> "PythonLayer | None":
        """Imports the layer's class, as pycaffe does."""
        block = params.block("python_param")
        module, name = block.require("module", str), block.require("layer", str)
        block.ignore("share_in_parallel")
        try:
            layer: Layer = getattr(importlib.import_module(module), name)(params)
        except ImportError as error:
            if not f".{module}.{name}".endswith(".rpn.proposal_layer.ProposalLayer"):
                raise
            message = f"{error}; using the built-in ProposalLayer, with py-faster-rcnn's defaults"
            warnings.warn(message, stacklevel=1)
            return None
        layer.param_str = layer.param_str_ = block.get("param_str", "")
        return cls(layer)

    def setup(self, bottom: Sequence[infer.Blob], top: Sequence[infer.Blob]) -> None:
        self.layer.setup(BlobVec(bottom), BlobVec(top))

    def reshape(self, bottom: Sequence[infer.Blob], top: Sequence[infer.Blob]) -> None:
        self.layer.reshape(BlobVec(bottom), BlobVec(top))

    def forward(self, bottom: Sequence[infer.Blob], top: Sequence[infer.Blob]) -> None:
        self.reshape(bottom, top)  # Caffe does so each time, and some layers look at values there.
        self.layer.forward(BlobVec(bottom), BlobVec(top))


Solver = SolverParameter = NetVec = LeftOut(f"solvers, {TRAINING}")
LayerParameter = LeftOut("_caffe.LayerParameter; use caffe_pb2.LayerParameter")
RawBlobVec = BlobVec
LayerVec = StringVec = IntVec = DtypeVec = BoolVec = list


def from_package(name: str) -> Any:
    """pycaffe defines `caffe.Net` and the like in its submodules, where some programs look."""
    if name.startswith("__") and name != "__version__":
        raise AttributeError(name)
    return getattr(importlib.import_module("infer.caffe"), name)


if not TYPE_CHECKING:
    __getattr__ = from_package
