"""OpenCV's classes that put the preprocessing and the reading of results around a Net."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from infer import _core
from infer._blob import Array
from infer._files import File
from infer.dnn._arrays import as_array, as_floats
from infer.dnn._errors import as_opencv
from infer.dnn._net import Net
from infer.dnn._reading import caffe_sources, readNetFromCaffe

if TYPE_CHECKING:
    from typing_extensions import Self


def _scalar(values: ArrayLike) -> list[float]:
    """As a cv::Scalar: four numbers, filled up with zeros."""
    return [*map(float, np.ravel(values)), 0, 0, 0, 0][:4]


class Model:
    def __init__(
        self, model: Net | File = "", config: File = "", *, network: Net | None = None
    ) -> None:
        """From a Net, or from Caffe's two files in either order."""
        source = network or model
        if not isinstance(source, Net):
            source = readNetFromCaffe(*(caffe_sources(source, config) or (config, source)))
        self._net = source
        self._core = _core.DnnModel(source._core)
        self.setInputParams(size=(self._core.width, self._core.height))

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
        size = size or (width if isinstance(width, Sequence) else (width, height))
        self._core.width, self._core.height = size
        return self

    def setInputMean(self, mean: ArrayLike) -> Self:
        self._mean = _scalar(mean)
        return self

    def setInputScale(self, scale: ArrayLike) -> Self:
        """Unlike for the mean, one number is for all channels."""
        self._core.scale = _scalar(scale)
        return self

    def setInputCrop(self, crop: bool) -> Self:
        self._crop = crop
        return self

    def setInputSwapRB(self, swapRB: bool) -> Self:
        self._swap = swapRB
        return self

    def setOutputNames(self, outNames: Sequence[str]) -> Self:
        self._core.outputs = list(outNames)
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
        return self._predict(frame, _core.DnnNeeds.ANY_OUTPUTS)

    def _predict(self, frame: Any, needs: _core.DnnNeeds) -> tuple[Array, ...]:
        import cv2

        with self._net._using() as net:
            self._core.check(net, needs)
            size = self._core.width, self._core.height
            blob = cv2.dnn.blobFromImage(
                as_array(frame), 1, size, self._mean, self._swap, self._crop
            )
            self._core.set_inputs(net, as_floats(blob))
            return self._net.forward(self._core.outputs)


class ClassificationModel(Model):
    _softmax = False

    def setEnableSoftmaxPostProcessing(self, enable: bool) -> Self:
        self._softmax = enable
        return self

    def getEnableSoftmaxPostProcessing(self) -> bool:
        return self._softmax

    def classify(self, frame: Any) -> tuple[int, float]:
        """The best class, and its score."""
        (scores,) = self._predict(frame, _core.DnnNeeds.ONE_OUTPUT)
        with as_opencv():
            return _core.best_class(scores, bool(self._softmax))


class SegmentationModel(Model):
    def segment(self, frame: Any) -> NDArray[np.uint8]:
        """The best class of each of the output's pixels."""
        (scores,) = self._predict(frame, _core.DnnNeeds.ONE_OUTPUT)
        with as_opencv():
            classes = _core.best_class_of_each_pixel(scores)
        return np.frombuffer(bytearray(classes), np.uint8).reshape(scores.shape[2:])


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
        frame = as_array(frame)
        results = self._predict(frame, _core.DnnNeeds.DETECTIONS)
        height, width = frame.shape[:2]
        with self._net._using() as net:
            found = self._core.detections(net, results, width, height, confThreshold)
        if not found:
            return (), (), ()
        classes, scores, boxes = zip(*found, strict=True)
        return np.array(classes, np.int32), np.array(scores, np.float32), np.array(boxes, np.int32)
