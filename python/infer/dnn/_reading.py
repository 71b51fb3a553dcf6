"""From files or their contents to a Net."""

import os
from typing import Any

from numpy.typing import NDArray

from infer import _core
from infer._files import File
from infer.dnn._errors import as_opencv
from infer.dnn._net import Net

_Source = File | bytes | bytearray | memoryview | NDArray[Any]


def _contents(source: _Source, stand_in: str) -> tuple[bytes, str]:
    """The bytes, and what errors call them."""
    if not isinstance(source, str | os.PathLike):
        return bytes(source), stand_in
    return (_core.read_file(source) if source else b""), os.fspath(source)


def readNetFromCaffe(
    prototxt: _Source = "",
    caffeModel: _Source = "",
    *,
    bufferProto: _Source | None = None,
    bufferModel: _Source | None = None,
) -> Net:
    """Each of the two is a path, or the file's contents as bytes or as an array of uint8."""
    with as_opencv():
        text, origin = _contents(prototxt if bufferProto is None else bufferProto, "<prototxt>")
        weights = _contents(caffeModel if bufferModel is None else bufferModel, "<caffemodel>")
        return Net(_core.Model.parse(text, origin or "<prototxt>", None, ()), *weights)


def caffe_sources(*args: Any, **kwargs: Any) -> tuple[_Source, _Source] | None:
    """The prototxt and the weights, if readNet's arguments are for Caffe."""
    if "bufferModel" in kwargs or (len(args) > 1 and not isinstance(args[1], str | os.PathLike)):
        given = dict(zip(("framework", "bufferModel", "bufferConfig"), args, strict=False)) | kwargs
        is_caffe = given.get("framework", "").lower() == "caffe"
        return (given.get("bufferConfig", b""), given["bufferModel"]) if is_caffe else None
    given = dict(zip(("model", "config", "framework"), args, strict=False)) | kwargs
    model, config = (os.fspath(given.get(name, "")) for name in ("model", "config"))
    if model.endswith(".prototxt") or config.endswith(".caffemodel"):
        return model, config
    is_caffe = given.get("framework", "").lower() == "caffe"
    if is_caffe or model.endswith(".caffemodel") or config.endswith(".prototxt"):
        return config, model
    return None


def readNet(*args: Any, **kwargs: Any) -> Any:
    """Takes Caffe's two files in either order. A model of any other kind goes on to OpenCV."""
    if sources := caffe_sources(*args, **kwargs):
        return readNetFromCaffe(*sources)
    import cv2

    own: Any = getattr(cv2.dnn, "_opencv_readNet", cv2.dnn.readNet)
    return own(*args, **kwargs)
