"""The classes that run a network on pictures. They need OpenCV only once one is made."""

from __future__ import annotations

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from infer import _core, _pictures
from infer._files import File
from infer._net import Net

if TYPE_CHECKING:
    from typing_extensions import Self

Picture: TypeAlias = File | bytes | NDArray[Any]
"""A file's path or contents, or an array as `cv2.imread` gives it: grey or BGR, of 8 or 16 bits."""

_Task = TypeVar("_Task", bound="_core.Task")
_BatchTask = TypeVar("_BatchTask", bound="_core.BatchTask")
_Result = TypeVar("_Result")

_VALUES = ("mean", "scale", "rgb", "interpolation", "blob")
_FITTING = ("resize", "geometry", "max_side", "labels", "encoding", "batch_size")


class Prediction(NamedTuple):
    index: int  # type: ignore[assignment]
    score: float
    label: str


class Detection(NamedTuple):
    """Positions are in the picture's pixels, from the top left corner of its first pixel."""

    index: int  # type: ignore[assignment]
    score: float
    label: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, cut off at the picture's edges."""
    landmarks: tuple[tuple[float, float], ...]
    """Pairs of x and y. Empty unless the network gives them."""


class Segmentation(NamedTuple):
    classes: NDArray[np.uint16]
    """Of the picture's height and width. A pixel that was cropped away has 65535."""
    shares: NDArray[np.float64]
    """For each class, its part of the picture's pixels."""


def _overrides(options: Mapping[str, Any]) -> _core.Overrides:
    given = _core.Overrides()
    choices = {"geometry": _core.Geometry, "interpolation": _core.Interpolation}
    for name, value in options.items():
        field, converted = name, value
        if value is None:
            continue
        if name in ("mean", "labels") and isinstance(value, str | os.PathLike):
            field = f"{name}_file"
        elif name == "labels":
            converted = list(value)
        elif name in ("mean", "scale", "resize", "anchors"):
            converted = np.ravel(value).tolist()
        elif name == "rgb":
            field, converted = "channel_order", _core.ChannelOrder["rgb" if value else "bgr"]
        elif name in choices:
            members: Mapping[str, object] = choices[name].__members__
            if value not in members:
                raise ValueError(f"{name} is {value!r}, but must be one of {list(members)}")
            converted = members[value]
        try:
            setattr(given, field, converted)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return given


class _Runner(Generic[_Task]):
    _OPTIONS: ClassVar[tuple[str, ...]]
    _TASK: type[_Task]

    net: Net

    def __init__(
        self,
        model: File | bytes,
        weights: File | bytes | None = None,
        *,
        preset: File | None = None,
        sidecars: bool = True,
        **options: Any,
    ) -> None:
        """Loads a prototxt and a caffemodel, as Net does.

        Args:
            preset: The name of a family of models, such as "mobilenet-ssd", or a settings file. It
                takes the place of a `preprocess.prototxt` beside the model.
            sidecars: Whether to use the settings, the mean and the labels beside the model.
            options: Those that the class lists, which win over the settings, and those of Net.
        """
        beside = model if sidecars and not isinstance(model, bytes) else None
        settings = _core.Settings.read(beside, os.fspath(preset or ""))
        self._open(model, weights, settings, options)
        for message in self._task.warnings():
            warnings.warn(message, stacklevel=2)

    def _open(
        self,
        model: File | bytes,
        weights: File | bytes | None,
        settings: _core.Settings,
        options: Mapping[str, Any],
    ) -> None:
        _pictures.opencv()
        settings.apply(_overrides({k: v for k, v in options.items() if k in self._OPTIONS}))
        self.net = Net(
            model, weights, **{k: v for k, v in options.items() if k not in self._OPTIONS}
        )
        with self.net._host:
            self._task = self._TASK.open(self.net._engine, self.net._host, settings)
        self._recipe = self._task.recipe()

    def clone(self) -> Self:
        """For another thread. It shares the weights, as `Net.clone` does."""
        clone = copy.copy(self)
        with self.net._host:
            clone.net, clone._task = self.net.clone(), self._task.copy()
        return clone

    def __str__(self) -> str:
        """One line for people: the preprocessing that is applied, and the device."""
        return f"{self._task.describe()}, on {self.net.device}"


class _BatchRunner(_Runner[_BatchTask]):
    @property
    def labels(self) -> list[str]:
        """By class."""
        return self._task.labels()

    def _fit(self, picture: Picture) -> _pictures.Fitted:
        return _pictures.fit(_pictures.read(picture), self._recipe)

    def _in_batches(
        self,
        pictures: Iterable[Picture],
        run: Callable[[Sequence[_pictures.Fitted]], list[_Result]],
    ) -> list[_Result]:
        if isinstance(pictures, str | bytes | os.PathLike) or getattr(pictures, "ndim", 4) < 4:
            raise TypeError("this takes several pictures; write [picture]")
        results: list[_Result] = []
        batch: list[_pictures.Fitted] = []
        for picture in pictures:
            batch.append(self._fit(picture))
            if len(batch) >= self._task.batch_size():
                results += run(batch)
                batch = []
        return results + run(batch)


class Classifier(_BatchRunner[_core.Classification]):
    """Runs a network that gives a score for each class. It needs `libinfer[pictures]`.

        best = infer.Classifier(model, weights, preset="imagenet").classify("cat.jpg")[0].label

    Its options are the flags of the `classify` program: mean, scale, rgb, resize, geometry ("fill",
    "letterbox" or "own_size"), max_side, interpolation, labels (a file or a list), encoding, blob,
    batch_size and softmax. Threads that share one take turns, so give each a `clone`.
    """

    _OPTIONS = (*_VALUES, *_FITTING, "softmax")
    _TASK = _core.Classification

    def classify(self, picture: Picture, top: int = 5) -> list[Prediction]:
        """The `top` best classes, best first."""
        return self.classify_batch([picture], top)[0]

    def classify_batch(self, pictures: Iterable[Picture], top: int = 5) -> list[list[Prediction]]:
        return self._in_batches(pictures, lambda batch: self._run(batch, top))

    def _run(self, batch: Sequence[_pictures.Fitted], top: int) -> list[list[Prediction]]:
        pixels = [each.pixels for each in batch]
        with self.net._host:
            rankings = self._task.classify(self.net._engine, self.net._host, pixels, top)
        return [[Prediction(*fields) for fields in ranking] for ranking in rankings]


class Detector(_BatchRunner[_core.ObjectDetection]):
    """Runs a network that finds objects, and decodes its outputs.

    Its options are those of Classifier but softmax, and threshold, nms_threshold and anchors.
    """

    _OPTIONS = (*_VALUES, *_FITTING, "threshold", "nms_threshold", "anchors")
    _TASK = _core.ObjectDetection

    def detect(self, picture: Picture) -> list[Detection]:
        """What scores at least the threshold, best first."""
        return self.detect_batch([picture])[0]

    def detect_batch(self, pictures: Iterable[Picture]) -> list[list[Detection]]:
        return self._in_batches(pictures, self._run)

    def _run(self, batch: Sequence[_pictures.Fitted]) -> list[list[Detection]]:
        pixels, sizes = [each.pixels for each in batch], [each.size for each in batch]
        with self.net._host:
            found = self._task.detect(self.net._engine, self.net._host, pixels, sizes)
        return [
            [
                Detection(index, score, label, tuple(box), tuple(map(tuple, landmarks)))
                for index, score, label, box, landmarks in objects
            ]
            for objects in found
        ]


class Segmenter(_BatchRunner[_core.PixelClassification]):
    """Runs a network that gives a map of scores for each class, or one map for a mask.

    Its options are those of Classifier but softmax, and for a mask, threshold.
    """

    _OPTIONS = (*_VALUES, *_FITTING, "threshold")
    _TASK = _core.PixelClassification

    def segment(self, picture: Picture) -> Segmentation:
        return self.segment_batch([picture])[0]

    def segment_batch(self, pictures: Iterable[Picture]) -> list[Segmentation]:
        return self._in_batches(pictures, self._run)

    def _run(self, batch: Sequence[_pictures.Fitted]) -> list[Segmentation]:
        pixels, sizes = [each.pixels for each in batch], [each.size for each in batch]
        with self.net._host:
            results = self._task.segment(self.net._engine, self.net._host, pixels, sizes)
        return [Segmentation(classes[..., 0], np.array(shares)) for classes, shares in results]


class PictureTransformer(_Runner[_core.Transformation]):
    """Runs a network whose output is a picture, in tiles, as the `transform` program does.

    Its options are mean, scale, rgb, interpolation, blob, upscale, grey and tile.
    """

    _OPTIONS = (*_VALUES, "upscale", "grey", "tile")
    _TASK = _core.Transformation

    def transform(self, picture: Picture) -> NDArray[np.uint8]:
        """Returns BGR, or grey without an axis for the channels, as `cv2.imwrite` takes them."""
        whole = _pictures.read(picture)
        input_size, size, keeps_colour, channels = self._task.plan(*whole.shape[:2])
        plain = _pictures.with_channels(whole, self._recipe.channels)
        enlarged = _pictures.resize(plain, input_size, self._recipe.interpolation)
        if keeps_colour:
            colours = _pictures.with_channels(whole, 3)
            result = _pictures.resize(colours, size, _core.Interpolation.cubic)
        else:
            result = np.empty((*size, channels), np.uint8)
        with self.net._host:
            self._task.transform(self.net._engine, self.net._host, enlarged, result)
        return result[..., 0] if channels == 1 else result
