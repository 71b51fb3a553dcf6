"""OpenCV's Net, as a wrapper of the compiled one that <infer/dnn.hpp> wraps too."""

from __future__ import annotations

import contextlib
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

import infer
from infer import _core
from infer._blob import Array
from infer._layer import Host
from infer._lock import NetLock
from infer.dnn import _custom
from infer.dnn._arrays import as_floats
from infer.dnn._errors import as_opencv

_TICKS_PER_SECOND = 1e9  # cv2.getTickFrequency().
_NO_LIMIT = 2**31 - 1


class Layer:
    """What `Net.getLayer` gives."""

    def __init__(self, net: Net, layer_id: int) -> None:
        self._net = net
        self._id = layer_id
        self.name = net._names[layer_id]
        self.type = net._types[layer_id]

    @property
    def blobs(self) -> tuple[Array, ...]:
        """Copies of the weights. Assign to it to change them."""
        with self._net._using() as core:
            return tuple(core.weights(self._id))

    @blobs.setter
    def blobs(self, blobs: Sequence[ArrayLike]) -> None:
        with self._net._using() as core:
            core.set_weights(self._id, [as_floats(blob) for blob in blobs])

    def outputNameToIndex(self, outputName: str) -> int:
        """For layer 0, the position of an input, or -1 if there is none of that name."""
        return self._net._core.output_index(self._id, outputName)


class Net:
    """What `readNetFromCaffe` gives. Results are asked for by layer, not by blob, and are copies.

    For each set of results, it builds just the layers that those need. Errors in the layers
    therefore show at the first forward, as they do in OpenCV.
    """

    def __init__(self, core: _core.DnnNet) -> None:
        self._core = core
        self._names = core.layer_names()  # By id, of which 0 is the inputs.
        self._types = core.layer_types()
        self._lock = NetLock()

    @contextlib.contextmanager
    def _using(self) -> Iterator[_core.DnnNet]:
        """Takes this thread's turn, and raises errors as OpenCV's."""
        with as_opencv(), self._lock:
            yield self._core

    def _warn(self, stacklevel: int) -> None:
        for message in self._core.take_warnings():
            warnings.warn(message, stacklevel=stacklevel + 1)

    @property
    def _engines(self) -> dict[frozenset[str], tuple[infer.Net, set[str]]]:
        """For measurements: the Net for each set of results, and the inputs that it reads."""
        engines = {}
        for wanted, inputs, engine in self._core.engines():
            net = infer.Net.__new__(infer.Net)
            net._adopt(engine, Host({}))
            engines[frozenset(wanted)] = net, inputs
        return engines

    def empty(self) -> bool:
        return len(self._names) == 1

    def getLayerNames(self) -> tuple[str, ...]:
        return tuple(self._names[1:])

    def getLayerId(self, layer: str) -> int:
        """Counted from 1, and -1 if there is none. A Convolution goes by the name of its top."""
        return self._core.find_layer(layer)

    def getLayer(self, layerId: int | str) -> Layer:
        with as_opencv():
            return Layer(self, self._core.require_layer(layerId))

    def getLayerTypes(self) -> tuple[str, ...]:
        return tuple(self._core.distinct_types())

    def getLayersCount(self, layerType: str) -> int:
        return self._types.count(layerType)

    def getUnconnectedOutLayers(self) -> NDArray[np.int32]:
        return np.array(self._core.unread_layers(), np.int32)

    def getUnconnectedOutLayersNames(self) -> tuple[str, ...]:
        return tuple(self._names[layer] for layer in self._core.unread_layers())

    def getParam(self, layer: int | str, numParam: int = 0) -> Array:
        return self.getLayer(layer).blobs[numParam]

    def setParam(self, layer: int | str, numParam: int, blob: ArrayLike) -> None:
        blobs: list[ArrayLike] = list(self.getLayer(layer).blobs)
        blobs[numParam] = blob
        self.getLayer(layer).blobs = blobs

    def getPerfProfile(self) -> tuple[int, NDArray[np.float64]]:
        """The last forward's time in OpenCV's ticks, and each layer's part of it.

        The parts come from one further forward, which the first call for these shapes makes. A
        layer that is fused into an earlier one has none.
        """
        with self._using() as core:
            total, parts = core.profile(_custom)
        return round(total * _TICKS_PER_SECOND), np.array(parts) * _TICKS_PER_SECOND

    def getFLOPS(self, *arguments: Any) -> int:
        """Takes an input's shape or a list of them, perhaps after the id of one layer."""
        *layer, shapes = arguments
        shapes = [shapes] if np.isscalar(shapes[0]) else shapes
        with self._using() as core:
            return core.flops(_custom, core.require_layer(layer[0]) if layer else -1, shapes)

    def enableFusion(self, fusion: bool) -> None:
        """Does nothing: any layer's result can be had either way."""

    def enableWinograd(self, useWinograd: bool) -> None:
        """Does nothing: infer chooses for each layer, and keeps to Caffe's answers either way."""

    def setPreferableBackend(self, backendId: int) -> None:
        """Does nothing: the target alone says where it runs."""

    def setPreferableTarget(self, targetId: int) -> None:
        """A CUDA target runs on GPU 0, or `forward` says why it cannot."""
        with self._using() as core:
            core.set_target(targetId)
            self._warn(stacklevel=2)

    def setInput(
        self,
        blob: ArrayLike,
        name: str = "",
        scalefactor: float = 1.0,
        mean: ArrayLike | None = None,
    ) -> None:
        """Keeps `(blob - mean) * scalefactor`, whose shape overrides the prototxt's.

        As a cv::Scalar is, `mean` is filled up with zeros: one number is for the first channel.
        """
        means = [] if mean is None else np.ravel(mean).tolist()
        with self._using() as core:
            core.set_input(name or "", as_floats(blob), means, [scalefactor])

    @overload
    def forward(self, outputName: str = "", /) -> Array: ...

    @overload
    def forward(self, *, outputName: str) -> Array: ...

    @overload
    def forward(self, *arguments: Any, **named: Any) -> tuple[Array, ...]: ...

    def forward(self, *arguments: Any, **named: Any) -> Array | tuple[Array, ...]:
        """Has OpenCV's three forms.

        - `forward(outputName)` gives the first result of a layer, by default the last.
        - `forward(outBlobNames)` gives that of each of several layers.
        - `forward(None, outputName)` gives all results of a layer.
        """
        if unknown := named.keys() - {"outputName", "outBlobNames", "outputBlobs"}:
            raise TypeError(f"forward has no argument {min(unknown)!r}")
        first, second = (*arguments, None, None)[:2]
        if isinstance(second, str) or (
            (arguments or "outputBlobs" in named) and "outputName" in named
        ):
            return self.forwardAndRetrieve([named.get("outputName", second) or ""])[0]
        given = named.get("outBlobNames"), named.get("outputName"), first, ""
        asked = next(each for each in given if each is not None)
        if isinstance(asked, str):
            return self._forward([asked], all_results=False)[0][0]
        return tuple(results[0] for results in self._forward(asked, all_results=False))

    def forwardAndRetrieve(self, outBlobNames: Sequence[str]) -> tuple[tuple[Array, ...], ...]:
        """All results of each of these layers."""
        return self._forward(outBlobNames, all_results=True)

    def _forward(self, names: Sequence[str], all_results: bool) -> tuple[tuple[Array, ...], ...]:
        cv2 = sys.modules.get("cv2")
        most_threads = _NO_LIMIT if cv2 is None else cv2.getNumThreads()
        on_main_thread = threading.current_thread() is threading.main_thread()
        with self._using() as core:
            try:
                results = core.forward(
                    _custom, list(names), all_results, most_threads, on_main_thread
                )
            finally:
                self._warn(stacklevel=3)
        return tuple(map(tuple, results))
