import os
import warnings
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

import infer
from infer._blob import Array
from infer._core import BatchCursor
from infer._files import File
from infer.caffe._caffe import TEST, Blob, BlobVec, Layer, PythonLayer, from_package
from infer.caffe._left_out import TRAINING, LeftOutAttribute, refuse

Item = TypeVar("Item")

if not TYPE_CHECKING:
    __getattr__ = from_package


class Named(OrderedDict[str, Item]):
    """With Python 2's methods, which a converted script may still call."""

    def has_key(self, name: str) -> bool:
        return name in self

    def iteritems(self) -> Iterator[tuple[str, Item]]:
        return iter(self.items())

    def iterkeys(self) -> Iterator[str]:
        return iter(self)

    def itervalues(self) -> Iterator[Item]:
        return iter(self.values())


class Net:
    """An `infer.Net` under pycaffe's names.

    As in Caffe, a layer that lacks weights runs on what its fillers give, and a Python layer's
    module is imported. The first forward warns of missing weights.
    """

    blob_loss_weights = _blob_loss_weights = LeftOutAttribute(
        "Net.blob_loss_weights; read each layer's loss_weight in a caffe_pb2.NetParameter"
    )
    clear_param_diffs = before_backward = after_backward = LeftOutAttribute(
        f"clear_param_diffs and the hooks of the backward pass, {TRAINING}"
    )
    before_forward = after_forward = LeftOutAttribute(
        "before_forward and after_forward; run a layer at a time with forward(start=, end=)"
    )
    share_with = LeftOutAttribute(
        "Net.share_with; use copy_from, or infer.Net's clone, which shares the weights"
    )
    save_hdf5 = LeftOutAttribute("Net.save_hdf5; use save, which writes a caffemodel")
    _batch = LeftOutAttribute("Net._batch; use forward_all")

    def __init__(
        self,
        network_file: File,
        phase: int | File,
        level: int | None = None,
        stages: Iterable[str] | None = None,
        weights: File | None = None,
    ) -> None:
        """Also takes the older `Net(network_file, weights, phase)`."""
        if not isinstance(phase, int):
            if level is None:
                refuse("a Net without a phase is from before Caffe 1.0; add caffe.TEST")
            weights, phase, level = phase, level, None
        if phase != TEST:
            refuse("the TRAIN phase, as it does not train; use caffe.TEST")
        net = self._net = infer.Net(
            os.fsdecode(network_file),  # To infer.Net, bytes are a file's contents.
            None if weights is None else os.fsdecode(weights),
            level=level,
            stages=stages or (),
            use_fillers=True,
            layer_types={"Python": PythonLayer.named_in},
        )
        self._warned = False
        self._arrays: tuple[Array, Array, BatchCursor] | None = None  # Of set_input_arrays.

        self.blobs = Named((name, Blob(blob)) for name, blob in net.blobs.items())
        self._blobs = list(self.blobs.values())
        self._blob_names = list(self.blobs)
        self.layers = [self._layer(index) for index in range(len(net.layers))]
        self._layer_names = [layer.name for layer in net.layers]
        self.layer_dict = Named(zip(self._layer_names, self.layers, strict=True))
        self.params = Named(
            (name, layer.blobs)
            for name, layer in zip(self._layer_names, self.layers, strict=True)
            if layer.blobs
        )
        self.bottom_names = Named((layer.name, list(layer.bottoms)) for layer in net.layers)
        self.top_names = Named((layer.name, list(layer.tops)) for layer in net.layers)
        self.inputs = [top for layer in net.layers if layer.type == "Input" for top in layer.tops]
        self.outputs = list(net.outputs)
        self._inputs, self._outputs = self._blob_ids(self.inputs), self._blob_ids(self.outputs)
        self._data_layers = {
            index: layer
            for index, layer in enumerate(net.layers)
            if layer.type != "Input" and not layer.bottoms and set(layer.tops) & set(net.inputs)
        }

    def _blob_ids(self, names: Iterable[str]) -> list[int]:
        return [self._blob_names.index(name) for name in names]

    def _bottom_ids(self, layer: int) -> list[int]:
        return self._blob_ids(self._net.layers[layer].bottoms)

    def _top_ids(self, layer: int) -> list[int]:
        return self._blob_ids(self._net.layers[layer].tops)

    def _layer(self, index: int) -> Layer:
        own = self._net._host.layers.get(index)
        layer = own.layer if isinstance(own, PythonLayer) else Layer()
        layer.type = self._net.layers[index].type
        layer.blobs = BlobVec(self._net.layers[index].weights)
        return layer

    def forward(
        self,
        blobs: Sequence[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **inputs: NDArray[Any],
    ) -> dict[str, Array]:
        """Returns views of the outputs, or else of the tops of layer `end`, and of `blobs`."""
        first = 0 if start is None else self._layer_index(start)
        last = len(self.layers) - 1 if end is None else self._layer_index(end)
        if inputs and set(inputs) != set(self.inputs):
            raise infer.Error(f"the net's inputs are {self.inputs}, but it got {list(inputs)}")
        with self._net._host:  # pycaffe holds the GIL throughout, and threads rely on that.
            for name, values in inputs.items():
                shape = self.blobs[name].shape
                if np.shape(values) == shape:
                    self._net._feed({name: values})
                    continue
                if len(values) != shape[0]:
                    raise infer.Error(
                        f'"{name}" is a batch of {shape[0]}, not of '
                        f"{len(values)}; reshape that blob, or use forward_all"
                    )
                self.blobs[name].data[...] = values
            self._forward(first, last)
            names = self.outputs if end is None else self._net.layers[last].tops
            return {name: self.blobs[name].data for name in [*names, *(blobs or ())]}

    def forward_all(
        self, blobs: Sequence[str] | None = None, **inputs: NDArray[Any]
    ) -> dict[str, Array]:
        """Runs any number of items a batch at a time, and returns copies."""
        if not inputs or len(counts := {len(values) for values in inputs.values()}) != 1:
            raise infer.Error("forward_all needs the same number of items for each input")
        count, size = counts.pop(), self._blobs[0].shape[0]
        parts: dict[str, list[Array]] = {name: [] for name in [*self.outputs, *(blobs or ())]}
        for first in range(0, count, size):
            batch = {}
            for name, values in inputs.items():
                items = np.asarray(values[first : first + size])
                batch[name] = np.pad(items, [(0, size - len(items))] + [(0, 0)] * (items.ndim - 1))
            for name, result in self.forward(blobs, None, None, **batch).items():
                parts[name].append(np.array(result, ndmin=1))
        # A result whose first axis does not count items, such as a loss, has no padding to trim.
        return {
            name: np.concatenate(results)[: count if len(results[0]) == size else None]
            if results
            else np.empty(0, np.float32)
            for name, results in parts.items()
        }

    def _forward(self, start: int, end: int) -> None:
        for index, layer in self._data_layers.items():
            if start <= index <= end:
                self._feed(layer)
        if not self._warned and (missing := self._net.layers_without_weights()):
            message = f"no weights were loaded for {missing}; as in Caffe, they come from fillers"
            warnings.warn(message, stacklevel=3)
        self._warned = True
        self._net.forward_from_to(start, end)

    def _layer_index(self, name: str) -> int:
        if name not in self._layer_names:
            raise ValueError(f'the net has no layer "{name}"')
        return self._layer_names.index(name)

    def set_input_arrays(self, data: Array, labels: Array) -> None:
        """Gives whole batches to the first layer, a MemoryData. Each forward takes the next."""
        if self.layers[0].type != "MemoryData":
            raise infer.Error("set_input_arrays needs a net whose first layer is a MemoryData")
        size, *item = self._blobs[0].shape
        if list(data.shape[1:]) != item:
            raise infer.Error(
                f"the data has shape {data.shape}, not whole batches of {self._blobs[0].shape}"
            )
        if np.size(labels) != len(data):
            raise infer.Error(f"there are {len(data)} items, but {np.size(labels)} labels")
        cursor = BatchCursor(self._layer_names[0])
        cursor.reset(len(data), size)
        self._arrays = data, labels, cursor

    _set_input_arrays = set_input_arrays

    def _feed(self, layer: infer.LayerInfo) -> None:
        if layer.type != "MemoryData":
            refuse(
                f'reading databases and lists of files, as layer "{layer.name}" ({layer.type}) '
                "does. Write to its tops, and call forward with start= the layer after it."
            )
        if self._arrays is None or layer is not self._net.layers[0]:
            raise infer.Error(f'layer "{layer.name}" has no data; call set_input_arrays first')
        data, labels, cursor = self._arrays
        size = self._blobs[0].shape[0]
        first = cursor.take(size)
        for top, values in zip(layer.tops, (data, labels.reshape(-1, 1, 1, 1)), strict=False):
            self.blobs[top].reshape(size, *values.shape[1:])
            self.blobs[top].data[...] = values[first : first + size]

    def reshape(self) -> None:
        self._net.reshape()

    def copy_from(self, weights: File) -> None:
        self._net.load(os.fsdecode(weights))

    load_hdf5 = copy_from

    def save(self, file: File) -> None:
        self._net.save(file)

    def backward(self, *args: object, **kwargs: object) -> NoReturn:
        refuse(f"the backward pass, {TRAINING}")

    forward_backward_all = _backward = backward
