from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from infer import _core
from infer._blob import Array, Blob
from infer._device import device_name, device_ordinal
from infer._files import File, Weights, parse_model
from infer._layer import Factory, Host
from infer._lock import NetLock

_BUILT = ("name", "outputs", "blobs", "layers", "_engine", "_host", "_outputs")
"""The attributes of a Net that exist only once its layers do."""


class LayerInfo(NamedTuple):
    name: str
    type: str
    bottoms: tuple[str, ...]
    tops: tuple[str, ...]
    weights: tuple[Blob, ...]
    """In Caffe's order and layout. The next forward uses whatever is written to them."""


@dataclass(frozen=True)
class RunReport:
    """As a string, it is one line for people."""

    device: str
    layers_on_gpu: tuple[str, ...]
    layers_on_cpu: tuple[str, ...]
    _line: str = field(repr=False)
    warnings: tuple[str, ...] = ()
    """What has cost speed on the GPU, such as a tuning cache that cannot be written."""

    def __str__(self) -> str:
        return self._line


@dataclass(frozen=True)
class CalibrationReport:
    """As a string, it is a few lines for people."""

    errors: Mapping[str, float]
    """For each output, the root mean square of int8's difference from fp32, over that of fp32."""
    int8_layers: tuple[str, ...]
    fp32_layers: tuple[str, ...]
    """Those that `max_error` keeps in fp32."""
    _lines: str = field(repr=False)

    def __str__(self) -> str:
        return self._lines


@dataclass(frozen=True)
class _Unbuilt:
    """A network whose prototxt has no shapes that fit, so that it waits for its first arrays."""

    refusal: str
    build: Callable[[Mapping[str, Sequence[int]]], None]
    lock: NetLock = field(default_factory=NetLock)


class Net:
    """A Caffe network in the TEST phase.

    It releases the GIL while it works. Threads that share a Net take turns, so give each a `clone`.
    After an Error it is still usable, and so it is in a process that was forked while it was idle.
    """

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    """The blobs that no layer reads, or else `until`, sorted by name as Caffe sorts them."""
    blobs: Mapping[str, Blob]
    """In the order of creation. Any of them can be read after a forward."""
    layers: tuple[LayerInfo, ...]
    """In the order in which they run, with the Split layers that Caffe inserts."""
    _unbuilt: _Unbuilt | None = None

    def __init__(
        self,
        model: File | bytes | _core.Model,
        weights: File | bytes | Weights | None = None,
        *,
        device: str | None = None,
        threads: int = 0,
        precision: Literal["fp32", "tf32", "fp16", "int8"] = "fp32",
        calibration: File | None = None,
        tune: bool = False,
        reference: bool = False,
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        level: int | None = None,
        stages: Iterable[str] = (),
        use_fillers: bool = False,
        layer_types: Mapping[str, Factory] | None = None,
        until: str | Iterable[str] = (),
        fork: str | None = None,
    ) -> None:
        """Reads a prototxt and a caffemodel, each given as a path or as its contents in bytes.

        What in the prototxt can be read in two ways, or is not acted on, gives a UserWarning.

        Args:
            device: "cpu", "gpu" or "gpu:N" fixes the device. Otherwise it follows `set_mode_gpu`.
            threads: CPU threads. 0 is INFER_THREADS, OMP_NUM_THREADS or one for each core.
            precision: "tf32" and "fp16" count only on a GPU, and "int8" is only for the CPU.
            calibration: For "int8": the file that `calibrate` wrote for this model and weights.
            tune: On a GPU, time the methods for each step, and keep the winners for later runs.
            reference: Run the plain layers one by one. Slow: for checking.
            input_shapes: The first shapes of inputs, in place of the prototxt's. Needed for a data
                layer without a crop size. If the prototxt has only placeholders, the first
                `forward` can give the shapes too, but the Net has no blobs or layers until then.
            level, stages: For the prototxt's `include` and `exclude` rules.
            use_fillers: A layer that lacks weights runs on what its fillers give, as in Caffe.
                Otherwise `forward` refuses.
            layer_types: Classes derived from Layer, by the type that they add or replace.
            until: Build only the layers that these blobs need, and make them the outputs.
            fork: The fork of Caffe that the model comes from, such as "hed", where that changed
                the meaning of a stock layer.
        """
        if isinstance(stages, str):
            raise TypeError(f"stages is a list of names; write [{stages!r}]")
        ordinal = None if device is None else device_ordinal(device)
        blobs = [until] if isinstance(until, str) else list(until)

        def options(shapes: Mapping[str, Sequence[int]]) -> _core.Options:
            shapes = {**(input_shapes or {}), **shapes}
            return _core.Options.make(
                ordinal,
                threads,
                reference,
                precision,
                shapes,
                use_fillers,
                tune,
                blobs,
                fork or "",
                calibration,
            )

        # Only this package makes a Model.
        parsed = (
            model if isinstance(model, _core.Model) else parse_model(model, level, tuple(stages))
        )
        file, contents = (None, None) if weights is None else Weights.of(weights)

        def build(shapes: Mapping[str, Sequence[int]]) -> None:
            host = Host(layer_types or {})
            types = set(host.factories)
            self._adopt(
                _core.Engine.open(parsed, options(shapes), types, host, file, contents), host
            )
            self._unbuilt = None
            for message in self._engine.warnings():
                warnings.warn(message, stacklevel=3)

        try:
            build({})
        except _core.UnsizedInputError as error:
            sources = [(kind, tops) for _, kind, bottoms, tops, _ in parsed.layers() if not bottoms]
            if not any(kind == "Input" for kind, _ in sources):
                raise
            self.inputs = tuple(top for kind, tops in sources if kind == "Input" for top in tops)
            self._unbuilt = _Unbuilt(str(error), build)

    def _refuse_attribute(self, name: str) -> NoReturn:
        if self._unbuilt is not None and name in _BUILT:
            raise _core.UnsizedInputError(self._unbuilt.refusal)
        raise AttributeError(f"'Net' object has no attribute {name!r}", name=name, obj=self)

    if not TYPE_CHECKING:  # A type checker would take any name for an attribute.
        __getattr__ = _refuse_attribute

    def _adopt(self, engine: _core.Engine, host: Host) -> None:
        def wrap(handle: _core.Blob) -> Blob:
            return Blob(handle, host.lock, engine)

        self._engine = engine
        self._host = host
        self._outputs = {name: wrap(handle) for name, handle in engine.outputs()}
        self.name = engine.name()
        self.inputs = tuple(engine.inputs())
        self.outputs = tuple(self._outputs)
        self.blobs = MappingProxyType({name: wrap(handle) for name, handle in engine.blobs()})
        self.layers = tuple(
            LayerInfo(name, kind, tuple(bottoms), tuple(tops), tuple(map(wrap, weights)))
            for name, kind, bottoms, tops, weights in engine.layers()
        )

    def forward(
        self,
        inputs: ArrayLike | Mapping[str, ArrayLike] | None = None,
        *,
        copy: bool = True,
        timeout: float | None = None,
    ) -> dict[str, Array]:
        """Runs the network, and returns its outputs by name.

        Args:
            inputs: Arrays by name, or just the array if there is one input. They may have any
                shape that the layers allow, and are converted to float32 as they are copied in.
                An input that is left out keeps what its `data` holds.
            copy: If false, the results are views, which the next forward overwrites.
            timeout: Seconds after which it stops at the next step, and raises TimeoutError.
                Ctrl-C stops it likewise. The Net stays usable.
        """
        if (unbuilt := self._unbuilt) is not None and inputs is not None:
            with unbuilt.lock:
                if self._unbuilt is not None:
                    unbuilt.build({name: np.shape(x) for name, x in self._named(inputs).items()})
        with self._host:
            if inputs is not None:
                self._feed(inputs)
            self._run(0, len(self.layers) - 1, math.inf if timeout is None else timeout)
            return {
                name: blob.data.copy() if copy else blob.data
                for name, blob in self._outputs.items()
            }

    def _run(self, start: int, end: int, timeout: float) -> None:
        if math.isnan(timeout):
            raise ValueError("the timeout is not a number")
        on_main_thread = threading.current_thread() is threading.main_thread()
        if not self._engine.forward(self._host, start, end, timeout, on_main_thread):
            raise TimeoutError(f"the forward was stopped after its timeout of {timeout:g} s")

    def _named(self, inputs: ArrayLike | Mapping[str, ArrayLike]) -> Mapping[str, ArrayLike]:
        if isinstance(inputs, Mapping):
            return inputs
        if len(self.inputs) != 1:
            raise _core.Error(f"the inputs are {list(self.inputs)}; give them in a dict")
        return {self.inputs[0]: inputs}

    def _feed(self, inputs: ArrayLike | Mapping[str, ArrayLike]) -> None:
        for name, values in self._named(inputs).items():
            if name not in self.inputs:
                raise _core.Error(f'"{name}" is not an input; the inputs are {list(self.inputs)}')
            if self._engine.feed(self.inputs.index(name), values):
                continue
            array = np.asarray(values)
            if array.dtype.kind not in "biuf":
                raise TypeError(f'the input "{name}" holds {array.dtype}, not real numbers')
            self.blobs[name].reshape(*array.shape)
            self.blobs[name].data[...] = array

    def forward_from_to(self, start: int, end: int) -> None:
        """Runs `layers[start]` to `layers[end]`, both included, on what their bottoms hold now."""
        with self._host:
            self._run(start, end, math.inf)

    def reshape(self) -> None:
        """Carries the inputs' shapes through to every blob. `forward` does so by itself."""
        with self._host:
            self._engine.reshape(self._host)

    def prepare(self) -> None:
        """Does now what the first forward at these shapes would have to, and keeps that plan."""
        with self._host:
            self._engine.prepare(self._host)

    def layer(self, name: str) -> LayerInfo:
        """The first layer of that name."""
        for layer in self.layers:
            if layer.name == name:
                return layer
        raise KeyError(name)

    def load(self, weights: File | bytes) -> None:
        """Loads the weights of the layers that the file has. Changes nothing if it raises."""
        with self._host:
            self._engine.load(*Weights.of(weights))

    def save(self, file: File) -> None:
        """Writes a caffemodel, which appears whole or not at all."""
        with self._host:
            self._engine.save(file)

    def export_onnx(self, file: File, *, dynamic: bool = False, fixed_batch: bool = False) -> None:
        """Writes an ONNX model for the inputs' present shapes, which appears whole or not at all.

        Args:
            dynamic: Leave the height and the width open. If a layer fixes them, that is an Error.
            fixed_batch: Keep the batch size. Otherwise it is left open, or a warning says why not.
        """
        clone = self.clone()
        with clone._host:
            messages = clone._engine.export_clone(clone._host, file, dynamic, fixed_batch)
        for message in messages:
            warnings.warn(message, stacklevel=2)

    def calibrate(
        self,
        samples: Iterable[ArrayLike | Mapping[str, ArrayLike]],
        file: File,
        *,
        max_error: float = _core.DEFAULT_MAX_ERROR,
    ) -> CalibrationReport:
        """Writes the file that the precision "int8" needs, which appears whole or not at all.

        Args:
            samples: Inputs like those that the network will get, each as `forward` takes them.
            max_error: Layers stay in fp32 until no output's relative error is above this.
        """
        if isinstance(samples, np.ndarray | Mapping):
            raise TypeError("samples is a list with the inputs of each forward; write [inputs]")
        clone = self._clone(self._engine.clone_for_calibration)
        with clone._host:
            work = _core.Calibration(clone._engine, clone._host)
            for sample in samples:
                clone._feed(sample)
                work.add(clone._host)
            errors, in_int8, in_fp32, lines = work.save(clone._host, file, max_error)
        return CalibrationReport(dict(errors), tuple(in_int8), tuple(in_fp32), lines)

    def layers_without_weights(self) -> list[str]:
        """Those whose weights were neither loaded, nor viewed, nor given by a frozen filler."""
        with self._host:
            return self._engine.missing()

    def clone(self) -> Net:
        """A Net with the same input shapes and options that shares the weights, and nothing else.

        Viewing a weight moves it to a copy, for that Net alone.
        """
        return self._clone(self._engine.clone)

    def _clone(self, make: Callable[[Host], _core.Engine]) -> Net:
        clone, host = Net.__new__(Net), Host(self._host.factories)
        with self._host:
            clone._adopt(make(host), host)
        return clone

    def report(self) -> RunReport:
        """Where the layers of the last forward ran."""
        with self._host:
            ordinal, on_gpu, on_cpu, warnings, line = self._engine.report()
        return RunReport(device_name(ordinal), tuple(on_gpu), tuple(on_cpu), line, tuple(warnings))

    @property
    def device(self) -> str:
        """Where a forward from this thread would run."""
        with self._host:
            return device_name(self._engine.device())

    @property
    def threads(self) -> int:
        """CPU threads. The results do not depend on it."""
        with self._host:
            return self._engine.threads()

    @threads.setter
    def threads(self, threads: int) -> None:
        with self._host:
            self._engine.set_threads(threads)

    def __reduce__(self) -> str:
        raise TypeError("a Net cannot be pickled or copied; clone it, or load it in each process")
