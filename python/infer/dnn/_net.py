from __future__ import annotations

import functools
import itertools
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

import infer
from infer import _core
from infer._blob import Array
from infer._files import Weights
from infer._lock import NetLock
from infer.dnn import _custom, _flops
from infer.dnn._errors import as_opencv
from infer.dnn._graph import Entry, Graph

_TARGETS_CPU = (0, 10)  # DNN_TARGET_CPU and DNN_TARGET_CPU_FP16.
_TARGET_CUDA = 6
_TARGET_CUDA_FP16 = 7
_MAX_ENGINES = 4


def as_array(values: Any) -> Any:
    """Takes a cv2.UMat too."""
    return values.get() if type(values).__name__ == "UMat" else values


class Layer:
    """What `Net.getLayer` gives."""

    def __init__(self, net: Net, entry: Entry) -> None:
        self._net = net
        self._node = entry.node
        self.name = entry.name
        self.type = net._graph.nodes[entry.node].type

    @property
    def blobs(self) -> tuple[Array, ...]:
        """Copies of the weights. Assign to it to change them."""
        with as_opencv():
            return tuple(blob.copy() for blob in self._net._weights_of(self._node))

    @blobs.setter
    def blobs(self, blobs: Sequence[ArrayLike]) -> None:
        with self._net._lock:
            self._net._edits[self._node] = [np.array(blob, np.float32) for blob in blobs]
            self._net._engines.clear()


class Net:
    """What `readNetFromCaffe` gives. Results are asked for by layer, not by blob, and are copies.

    For each set of results, it makes an engine of just the layers that those need. Errors in the
    layers therefore show at the first forward, as they do in OpenCV.
    """

    def __init__(self, model: _core.Model, caffemodel: bytes, origin: str) -> None:
        if caffemodel:
            _core.stored_weights(caffemodel, origin, "")  # Refuses a wrong file now.
        self._graph = Graph(model)
        self._caffemodel = caffemodel
        self._origin = origin
        self._ids = {"_input": 0}
        for index, entry in enumerate(self._graph.entries):
            self._ids.setdefault(entry.name, index + 1)
        self._lock = NetLock()
        self._inputs: dict[str, Array] = {}
        self._edits: dict[int, list[Array]] = {}
        self._engines: dict[frozenset[str], tuple[infer.Net, set[str]]] = {}
        self._target = 0
        self._most_threads = 1
        self._nanoseconds = 0
        self._shares: tuple[object, NDArray[np.float64]] | None = None  # And what they are for.

    def empty(self) -> bool:
        return not self._graph.entries

    def getLayerNames(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self._graph.entries)

    def getLayerId(self, layer: str) -> int:
        """Counted from 1, and -1 if there is none. A Convolution goes by the name of its top."""
        return self._ids.get(layer, -1)

    def getLayer(self, layerId: int | str) -> Layer:
        with as_opencv():
            return Layer(self, self._entry(layerId))

    def getLayerTypes(self) -> tuple[str, ...]:
        return tuple(sorted({"__NetInputLayer__", *self._types()}))

    def getLayersCount(self, layerType: str) -> int:
        return self._types().count(layerType)

    def _types(self) -> list[str]:
        return [self._graph.nodes[entry.node].type for entry in self._graph.entries]

    def getUnconnectedOutLayers(self) -> NDArray[np.int32]:
        return np.array(self._graph.unread(), np.int32)

    def getUnconnectedOutLayersNames(self) -> tuple[str, ...]:
        return tuple(self._entry(layer).name for layer in self._graph.unread())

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
        with self._lock, as_opencv():
            if not self._engines:
                return 0, np.zeros(len(self._graph.entries))
            wanted, (engine, inputs) = next(reversed(self._engines.items()))
            key = wanted, self._target, [engine.blobs[name].shape for name in sorted(inputs)]
            if self._shares is None or self._shares[0] != key:
                self._shares = key, self._time_layers(engine)
            return self._nanoseconds, self._nanoseconds * self._shares[1]

    def _time_layers(self, engine: infer.Net) -> NDArray[np.float64]:
        with engine._host:
            by_layer = engine._engine.time_layers(engine._host)
        pairs = zip(engine.layers, by_layer, strict=True)
        by_top = {layer.tops[0]: seconds for layer, seconds in pairs if layer.tops}
        times = np.array([by_top.get(entry.results[0], 0) for entry in self._graph.entries], float)
        times /= times.sum() or 1
        return times

    def getFLOPS(self, *arguments: Any) -> int:
        """Takes an input's shape or a list of them, perhaps after the id of one layer."""
        *layer_id, shapes = arguments
        shapes = [shapes] if np.isscalar(shapes[0]) else shapes
        with self._lock, as_opencv():
            entries = [self._entry(layer_id[0])] if layer_id else self._graph.entries
            wanted = frozenset(entry.results[0] for entry in entries)
            engine, _ = self._new_engine(
                wanted, dict(zip(self._graph.inputs, shapes, strict=False))
            )
            layers = {layer.tops: layer for layer in engine.layers}
            nodes = [self._graph.nodes[index] for index in {entry.node for entry in entries}]
            return sum(
                _flops.count(engine, layers[tuple(node.tops)], infer.Params(node.params))
                for node in nodes
                if node.tops
            )

    def enableFusion(self, fusion: bool) -> None:
        """Does nothing: any layer's result can be had either way."""

    def enableWinograd(self, useWinograd: bool) -> None:
        """Does nothing: infer chooses for each layer, and keeps to Caffe's answers either way."""

    def setPreferableBackend(self, backendId: int) -> None:
        """Does nothing: the target alone says where it runs."""

    def setPreferableTarget(self, targetId: int) -> None:
        """A CUDA target runs on GPU 0, or `forward` says why it cannot."""
        if targetId not in (*_TARGETS_CPU, _TARGET_CUDA, _TARGET_CUDA_FP16):
            message = f"infer has no target {targetId}, only CUDA and the CPU; running on the CPU"
            warnings.warn(message, stacklevel=2)
        with self._lock:
            if targetId != self._target:
                self._engines.clear()
            self._target = targetId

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
        name = name or next(iter(self._graph.inputs), "")
        with self._lock, as_opencv():
            if name not in self._graph.inputs:
                raise infer.Error(f'"{name}" is not an input; the inputs are {self._graph.inputs}')
            self._inputs[name] = values = self._copy_of(name, as_array(blob))
            for channel, middle in enumerate(() if mean is None else np.ravel(mean)):
                if middle:
                    values[:, channel : channel + 1] -= middle
            if scalefactor != 1:
                values *= scalefactor

    def _copy_of(self, name: str, blob: ArrayLike) -> Array:
        """In the input of the engine that ran last, if it can be, to avoid a second copy."""
        engine, inputs = next(reversed(self._engines.values()), (None, set()))
        if engine is None or name not in inputs:
            return np.array(blob, np.float32, order="C")
        engine._feed({name: blob})
        return engine.blobs[name].data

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
            return self._forward([asked], tops=1)[0][0]
        return tuple(results[0] for results in self._forward(asked, tops=1))

    def forwardAndRetrieve(self, outBlobNames: Sequence[str]) -> tuple[tuple[Array, ...], ...]:
        """All results of each of these layers."""
        return self._forward(outBlobNames, tops=None)

    def _forward(self, names: Sequence[str], tops: int | None) -> tuple[tuple[Array, ...], ...]:
        with self._lock, as_opencv():
            start = time.perf_counter_ns()
            entries = [
                self._entry(name or len(self._graph.entries)) for name in list(names) or [""]
            ]
            engine = self._run(frozenset(top for entry in entries for top in entry.results[:tops]))
            results = tuple(
                tuple(self._result(engine, entry, top) for top in entry.results[:tops])
                for entry in entries
            )
            self._nanoseconds = time.perf_counter_ns() - start
        return results

    def _entry(self, layer: int | str) -> Entry:
        number = self.getLayerId(layer) if isinstance(layer, str) else layer
        if not 1 <= number <= len(self._graph.entries):
            raise infer.Error(f"the net has no layer {layer!r}; getLayerNames lists them")
        return self._graph.entries[number - 1]

    def _run(self, wanted: frozenset[str]) -> infer.Net:
        if wanted in self._engines:
            engine, inputs = self._engines.pop(wanted)
        else:
            engine, inputs = self._new_engine(wanted, {k: v.shape for k, v in self._inputs.items()})
            self._most_threads = engine.threads
        self._engines[wanted] = engine, inputs  # The latest comes last.
        if len(self._engines) > _MAX_ENGINES:
            del self._engines[next(iter(self._engines))]
        engine._feed({name: self._inputs[name] for name in inputs})
        if (cv2 := sys.modules.get("cv2")) is not None:
            threads = max(min(cv2.getNumThreads(), self._most_threads), 1)
            if threads != engine.threads:
                engine.threads = threads
        engine.forward_from_to(0, len(engine.layers) - 1)
        return engine

    def _result(self, engine: infer.Net, entry: Entry, top: str) -> Array:
        values = engine.blobs[top].data
        node = self._graph.nodes[entry.node]
        if node.type != "DetectionOutput":
            return np.copy(values)
        # Caffe sorts a picture's rows by class, and has a row of -1 for "nothing found". OpenCV
        # sorts them by score, and fills up to keep_top_k with zeros.
        rows = values[0, 0][values[0, 0, :, 1] >= 0]
        rows = rows[np.lexsort((-rows[:, 2], rows[:, 0]))]
        most = infer.Params(node.params).block("detection_output_param").get("keep_top_k", -1)
        count = max(most * engine.blobs[node.bottoms[0]].shape[0], len(rows), 1)
        padded = np.zeros((1, 1, count, 7), np.float32)
        padded[0, 0, : len(rows)] = rows
        return padded

    def _weights_of(self, node: int) -> list[Array]:
        return self._edits[node] if node in self._edits else self._stored(node)

    def _stored(self, node: int) -> list[Array]:
        if not self._caffemodel:
            return []
        name = self._graph.nodes[node].name
        stored = _core.stored_weights(self._caffemodel, self._origin, name)
        earlier = sum(other.name == name for other in self._graph.nodes[:node])
        return stored[earlier] if earlier < len(stored) else []

    def _new_engine(
        self, wanted: frozenset[str], shapes: Mapping[str, Sequence[int]]
    ) -> tuple[infer.Net, set[str]]:
        nodes, inputs = self._graph.needed_for(wanted)
        if unset := sorted(inputs - shapes.keys()):
            raise infer.Error(f"setInput has not been called for {unset}")
        classes = _custom.registered()
        namesakes: dict[str, list[int]] = {}
        for node in nodes:
            if self._graph.nodes[node].type in classes:
                namesakes.setdefault(self._graph.nodes[node].name, []).append(node)
        custom = {name: itertools.cycle(each) for name, each in namesakes.items()}

        def make(layer_class: Any, params: infer.Params) -> infer.Layer:
            node = next(custom[params.get("name", "")])
            stored = self._stored(node)
            return _custom.CustomLayer(layer_class, params, self._edits.get(node, stored), stored)

        tops = {top for node in nodes for top in self._graph.nodes[node].tops}
        engine = infer.Net(
            self._graph.part(nodes),
            Weights(self._origin, self._caffemodel) if self._caffemodel else None,
            device="gpu" if self._target in (_TARGET_CUDA, _TARGET_CUDA_FP16) else None,
            precision="fp16" if self._target == _TARGET_CUDA_FP16 else "fp32",
            input_shapes={
                name: shapes[name] if name in inputs else (1,)
                for name in tops.intersection(self._graph.inputs)
            },
            layer_types={kind: functools.partial(make, cls) for kind, cls in classes.items()},
        )
        if strays := set(engine.inputs) - set(self._graph.inputs):
            raise infer.Error(f"a data layer makes {sorted(strays)}; use a deploy prototxt")
        for node in self._edits.keys() & nodes:
            if self._graph.nodes[node].type not in classes:
                self._apply_edit(engine, node)
        return engine, inputs

    def _apply_edit(self, engine: infer.Net, node: int) -> None:
        """Only the number of values has to fit. A bias that is not given is zero."""
        name, tops = self._graph.nodes[node].name, self._graph.nodes[node].tops
        given = self._edits[node]
        weights = next(layer.weights for layer in engine.layers if list(layer.tops) == tops)
        sizes = [int(np.prod(weight.shape)) for weight in weights]
        if [blob.size for blob in given] != sizes[: max(len(given), 1)]:
            raise infer.Error(
                f'layer "{name}" was given blobs of shapes {[blob.shape for blob in given]}, but '
                f"needs {[weight.shape for weight in weights]}"
            )
        for index, weight in enumerate(weights):
            weight.data[...] = given[index].reshape(weight.shape) if index < len(given) else 0
