"""Decoding and resizing with Python's OpenCV. The rest of preprocessing is `_core.Recipe`."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from infer import _core
from infer._core import Error

_INTERPOLATIONS = cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA
_FLIPPED_AXES = (), (1,), (0, 1), (0,)  # For EXIF's orientations; 5 to 8 are transposed first.


def decode(contents: bytes) -> NDArray[Any]:
    """To upright 8-bit BGR. Refuses a truncated file, which OpenCV would fill with grey."""
    mended, orientation = _core.examine_picture(contents)
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    flags |= cv2.IMREAD_IGNORE_ORIENTATION if orientation > 1 else 0
    try:
        picture: NDArray[Any] | None = cv2.imdecode(np.frombuffer(mended, np.uint8), flags)
    except cv2.error as error:
        raise Error(f"damaged, or too large to decode (OpenCV: {error.err})") from None
    if picture is None:
        raise Error(_core.why_undecodable(contents))
    if picture.dtype == np.uint16:
        picture = (picture >> 8).astype(np.uint8)
    if picture.dtype != np.uint8:
        raise Error(f"the pixels are {picture.dtype}, whose range is unknown")
    if orientation > 4:
        picture = picture.swapaxes(0, 1)
    return np.ascontiguousarray(np.flip(picture, _FLIPPED_AXES[(orientation - 1) % 4]))


def fit(picture: NDArray[Any], recipe: _core.Recipe) -> NDArray[np.uint8]:
    """Converts, resizes and crops what `decode` gave."""
    channels, height, width = recipe.shape()
    rows, columns, top, left = recipe.geometry(*picture.shape[:2])
    if channels == 1:
        picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    method = _INTERPOLATIONS[recipe.interpolation()]
    picture = cv2.resize(picture, (columns, rows), interpolation=method)
    return np.ascontiguousarray(picture[top : top + height, left : left + width], np.uint8)
