"""From files or their contents to a Net."""

import os
from typing import Any

from numpy.typing import NDArray

from infer import _core
from infer._files import File
from infer.dnn._errors import as_opencv
from infer.dnn._net import Net

_Source = File | bytes | bytearray | memoryview | NDArray[Any]


def _path_or_contents(source: _Source) -> str | bytes:
    return os.fsdecode(source) if isinstance(source, str | os.PathLike) else bytes(source)


def readNetFromCaffe(
    prototxt: _Source = "",
    caffeModel: _Source = "",
    *,
    bufferProto: _Source | None = None,
    bufferModel: _Source | None = None,
) -> Net:
    """Each of the two is a path, or the file's contents as bytes or as an array of uint8."""
    text = _path_or_contents(prototxt if bufferProto is None else bufferProto)
    weights = _path_or_contents(caffeModel if bufferModel is None else bufferModel)
    with as_opencv():
        return Net(_core.DnnNet(text, weights))


def caffe_sources(*args: Any, **kwargs: Any) -> tuple[_Source, _Source] | None:
    """The prototxt and the weights, if readNet's arguments are for Caffe."""
    if "bufferModel" in kwargs or (len(args) > 1 and not isinstance(args[1], str | os.PathLike)):
        given = dict(zip(("framework", "bufferModel", "bufferConfig"), args, strict=False)) | kwargs
        is_caffe = _core.prototxt_position("", "", given.get("framework", "")) is not None
        return (given.get("bufferConfig", b""), given["bufferModel"]) if is_caffe else None
    given = dict(zip(("model", "config", "framework"), args, strict=False)) | kwargs
    model, config = (os.fspath(given.get(name, "")) for name in ("model", "config"))
    position = _core.prototxt_position(model, config, given.get("framework", ""))
    if position is None:
        return None
    return (model, config) if position == 0 else (config, model)


def readNet(*args: Any, **kwargs: Any) -> Any:
    """Takes Caffe's two files in either order. A model of any other kind goes on to OpenCV."""
    if sources := caffe_sources(*args, **kwargs):
        return readNetFromCaffe(*sources)
    import cv2

    own: Any = getattr(cv2.dnn, "_opencv_readNet", cv2.dnn.readNet)
    return own(*args, **kwargs)
