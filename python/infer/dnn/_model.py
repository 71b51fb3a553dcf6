"""OpenCV's classes that put the preprocessing and the reading of results around a Net."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import infer
from infer._blob import Array
from infer._files import File
from infer.dnn._errors import as_opencv
from infer.dnn._net import Net, as_array
from infer.dnn._reading import caffe_sources, readNetFromCaffe

if TYPE_CHECKING:
    from typing_extensions import Self


def _scalar(values: ArrayLike) -> NDArray[np.float64]:
    """As a cv::Scalar: four numbers, filled up with zeros."""
    return np.pad(np.ravel(values).astype(float), (0, 4))[:4]


def _refuse(message: str) -> None:
    with as_opencv():
        raise infer.Error(message)


class Model:
    def __init__(
        self, model: Net | File = "", config: File = "", *, network: Net | None = None
    ) -> None:
        """From a Net, or from Caffe's two files in either order."""
        source = network or model
        if not isinstance(source, Net):
            source = readNetFromCaffe(*(caffe_sources(source, config) or (config, source)))
        self._net = source
        self._outputs: Sequence[str] = source.getUnconnectedOutLayersNames()
        self.setInputParams()
        shape = source._graph.declared_shape()
        if len(shape) == 4:
            self.setInputSize(shape[3], shape[2])

    def setInputParams(
        self,
        scale: float = 1.0,
        size: Sequence[int] = (0, 0),
        mean: ArrayLike = 0,
        swapRB: bool = False,
        crop: bool = False,
    ) -> None:
        self.setInputScale(scale).setInputSize(size).setInputMean(mean)
        self.setInputSwapRB(swapRB).setInputCrop(crop)

    def setInputSize(
        self, width: int | Sequence[int] = 0, height: int = 0, *, size: Sequence[int] | None = None
    ) -> Self:
        self._size = tuple(size or (width if isinstance(width, Sequence) else (width, height)))
        return self

    def setInputMean(self, mean: ArrayLike) -> Self:
        self._mean = _scalar(mean)
        return self

    def setInputScale(self, scale: ArrayLike) -> Self:
        """Unlike for the mean, one number is for all channels."""
        factors = _scalar(scale)
        self._scale = factors if factors[1:].any() else np.full(4, factors[0])
        return self

    def setInputCrop(self, crop: bool) -> Self:
        self._crop = crop
        return self

    def setInputSwapRB(self, swapRB: bool) -> Self:
        self._swap = swapRB
        return self

    def setOutputNames(self, outNames: Sequence[str]) -> Self:
        self._outputs = list(outNames)
        return self

    def setPreferableBackend(self, backendId: int) -> Self:
        self._net.setPreferableBackend(backendId)
        return self

    def setPreferableTarget(self, targetId: int) -> Self:
        self._net.setPreferableTarget(targetId)
        return self

    def enableWinograd(self, useWinograd: bool) -> Self:
        self._net.enableWinograd(useWinograd)
        return self

    def predict(self, frame: Any) -> tuple[Array, ...]:
        import cv2

        if min(self._size) < 1:
            _refuse("Input size not specified; call setInputSize")
        mean = self._mean.tolist()
        blob = cv2.dnn.blobFromImage(as_array(frame), 1, self._size, mean, self._swap, self._crop)
        self._net.setInput(blob * np.float32(self._scale[: blob.shape[1], None, None]))
        if "im_info" in self._net._graph.inputs:
            self._net.setInput([[*self._size[::-1], 1.6]], "im_info")
        return self._net.forward(list(self._outputs))

    def _only_output(self, frame: Any) -> Array:
        if len(self._outputs) != 1:
            _refuse(f"the outputs are {list(self._outputs)}; choose one with setOutputNames")
        return self.predict(frame)[0]


class ClassificationModel(Model):
    _softmax = False

    def setEnableSoftmaxPostProcessing(self, enable: bool) -> Self:
        self._softmax = enable
        return self

    def getEnableSoftmaxPostProcessing(self) -> bool:
        return self._softmax

    def classify(self, frame: Any) -> tuple[int, float]:
        """The best class, and its score."""
        scores = self._only_output(frame).ravel()
        best = int(scores.argmax())
        return best, float(
            1 / np.exp(scores - scores[best]).sum() if self._softmax else scores[best]
        )


class SegmentationModel(Model):
    def segment(self, frame: Any) -> NDArray[np.uint8]:
        """The best class of each of the output's pixels."""
        classes: NDArray[np.intp] = self._only_output(frame)[0].argmax(axis=0)
        return classes.astype(np.uint8)


class DetectionModel(Model):
    _across_classes = False

    def setNmsAcrossClasses(self, value: bool) -> Self:
        self._across_classes = value
        return self

    def getNmsAcrossClasses(self) -> bool:
        return self._across_classes

    def detect(
        self, frame: Any, confThreshold: float = 0.5, nmsThreshold: float = 0.0
    ) -> tuple[Any, Any, Any]:
        """Classes, scores, and boxes as x, y, width and height. Each is `()` if there is none.

        As in OpenCV, the suppression is the DetectionOutput layer's alone.
        """
        last = self._net.getLayer(self._net.getLayerNames()[-1])
        if not last.type.endswith("DetectionOutput"):
            _refuse(f'Unknown output layer type: "{last.type}"; infer.Detector decodes more kinds')
        frame = as_array(frame)
        rows = np.vstack([output.reshape(-1, 7) for output in self.predict(frame)])
        rows = rows[rows[:, 2] >= confThreshold]
        if not len(rows):
            return (), (), ()
        resized = "im_info" in self._net._graph.inputs
        size = np.array(self._size if resized else frame.shape[1::-1], np.int32)
        corners = rows[:, 3:].astype(np.int32)
        # A box of a pixel or two is taken to be in parts of the picture.
        relative = (corners[:, 2:] - corners[:, :2] < 2).any(axis=1)
        corners[relative] = rows[relative, 3:] * np.float32(np.tile(size, 2))
        first = corners[:, :2].clip(0, size - 1)
        sides = (corners[:, 2:] - corners[:, :2] + 1).clip(1, size - first)
        return rows[:, 1].astype(np.int32), rows[:, 2], np.hstack([first, sides])
