"""Layers that are written in Python."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar, cast

from infer import _core
from infer._blob import Blob
from infer._core import Ops, Tensor
from infer._lock import NetLock
from infer._params import Params

_T = TypeVar("_T")


class Layer(ABC):
    """Derive from this, and give the class to a Net as `layer_types={"Type": Class}`.

    Each Net, clones included, makes its own objects. A top is never the same blob as a bottom.
    """

    weights: Sequence[Blob] = ()
    """What `add_weight` has added."""

    _add_weight: Callable[[Sequence[int]], Blob] | None = None

    def __init__(self, params: Params) -> None:  # noqa: B027
        """Reads its fields from the `layer { ... }` block."""

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:  # noqa: B027
        """Called once, before the first `reshape`. The place to call `add_weight`."""

    @abstractmethod
    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        """Sets the tops' shapes, whenever a shape has changed. The values are not ready yet."""

    @abstractmethod
    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        """Writes to the tops. May reshape them, if their size depends on the data."""

    def add_weight(self, *shape: int) -> Blob:
        """Declares the layer's next blob in the caffemodel."""
        if self._add_weight is None:
            raise _core.Error("a layer can add weights only in its setup")
        weight = self._add_weight(shape)
        self.weights = (*self.weights, weight)
        return weight


class LoweredLayer(Layer):
    """A layer that describes itself with Ops, and so runs inside the plan and on a GPU.

    No Python code runs for it during a forward. Its `forward` is the specification: that runs with
    `reference=True`, and when a blob is empty.
    """

    @abstractmethod
    def lower(self, ops: Ops, bottom: Sequence[Tensor]) -> Tensor | Sequence[Tensor]:
        """Returns the tops, in the shapes that `reshape` gave them.

        It is called once for each set of shapes, and again when a weight has changed, so it must
        depend on nothing else.
        """


Factory: TypeAlias = Callable[[Params], Layer | None]
"""A Layer class, or a function. None leaves that layer to the built-in type."""


class Host:
    """Holds one engine's Python layers, by their index in it, and takes the engine's calls."""

    def __init__(self, factories: Mapping[str, Factory]) -> None:
        self.factories = dict(factories)
        self.layers: dict[int, Layer] = {}
        self.lock = NetLock()
        self.in_layer = False

    def make(self, index: int, kind: str, params: _core.Params) -> bool:
        layer = self.factories[kind](Params(params))
        if layer is not None:
            self.layers[index] = layer
        return layer is not None

    def setup(
        self,
        index: int,
        bottom: list[_core.Blob],
        top: list[_core.Blob],
        add_weight: Callable[[Sequence[int]], _core.Blob],
    ) -> None:
        layer, lock = self.layers[index], self.lock
        layer._add_weight = lambda shape: Blob(add_weight(shape), lock)
        self._call(layer.setup, bottom, top)

    def reshape(self, index: int, bottom: list[_core.Blob], top: list[_core.Blob]) -> None:
        self._call(self.layers[index].reshape, bottom, top)

    def forward(self, index: int, bottom: list[_core.Blob], top: list[_core.Blob]) -> None:
        self._call(self.layers[index].forward, bottom, top)

    def lowers(self, index: int) -> bool:
        return isinstance(self.layers[index], LoweredLayer)

    def lower(self, index: int, ops: Ops, bottom: list[Tensor]) -> list[Tensor]:
        layer = cast(LoweredLayer, self.layers[index])
        result = self._guarded(layer.lower, ops, bottom)
        top = list(result) if isinstance(result, Sequence) else [result]
        if not all(isinstance(one, Tensor) for one in top):
            raise TypeError(f"lower must return a Tensor or a list of them, not {result!r}")
        return top

    def check_signals(self) -> None:
        """Runs the handlers of any signals that have come, which may not use the Net either."""
        self._guarded(_core.check_signals)

    def _call(
        self,
        method: Callable[[list[Blob], list[Blob]], None],
        bottom: list[_core.Blob],
        top: list[_core.Blob],
    ) -> None:
        lock = self.lock
        self._guarded(method, [Blob(one, lock) for one in bottom], [Blob(one, lock) for one in top])

    def _guarded(self, function: Callable[..., _T], *arguments: object) -> _T:
        """Calls a user's code, which must not use the Net meanwhile."""
        self.in_layer = True
        try:
            return function(*arguments)
        finally:
            self.in_layer = False

    def __enter__(self) -> None:
        """Takes the engine, for anything but looking at a blob."""
        self.lock.__enter__()
        if self.in_layer:
            self.lock.__exit__()
            raise _core.Error(
                "a layer cannot use the Net that it is part of, "
                "nor can a signal handler during its forward"
            )

    def __exit__(self, *error: object) -> None:
        self.lock.__exit__()
