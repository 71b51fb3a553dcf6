"""Decoding and resizing with Python's OpenCV. The rest of preprocessing is `_core.Recipe`."""

import os
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from infer import _core
from infer._core import Error

Pixels: TypeAlias = NDArray[np.uint8]
"""Height x width x channels."""

_FLIPPED_AXES = (), (1,), (0, 1), (0,)  # For EXIF's orientations; 5 to 8 are transposed first.


class Fitted(NamedTuple):
    pixels: Pixels
    size: tuple[int, int]
    """The height and the width of the whole picture."""


def opencv() -> Any:
    try:
        import cv2
    except ImportError as error:
        raise ImportError("pictures need OpenCV: pip install 'libinfer[pictures]'") from error
    return cv2


def _to_eight_bits(picture: NDArray[Any]) -> Pixels:
    if picture.dtype.kind != "u" or picture.dtype.itemsize > 2:
        raise Error(
            f"the pixels are {picture.dtype}, whose range is unknown; convert them to 8 or 16 "
            "bits, unsigned"
        )
    return np.ascontiguousarray(picture >> 8 if picture.dtype.itemsize == 2 else picture, np.uint8)


def decode(contents: bytes) -> Pixels:
    """To upright 8-bit BGR. Refuses a truncated file, which OpenCV would fill with grey."""
    cv2 = opencv()
    mended, orientation = _core.examine_picture(contents)
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    flags |= cv2.IMREAD_IGNORE_ORIENTATION if orientation > 1 else 0
    try:
        picture: NDArray[Any] | None = cv2.imdecode(np.frombuffer(mended, np.uint8), flags)
    except cv2.error as error:
        raise Error(f"damaged, or too large to decode (OpenCV: {error.err})") from None
    if picture is None:
        raise Error(_core.why_undecodable(contents))
    if orientation > 4:
        picture = picture.swapaxes(0, 1)
    return _to_eight_bits(np.flip(picture, _FLIPPED_AXES[(orientation - 1) % 4]))


def read(picture: object) -> Pixels:
    """From a file's path or contents, or from an array."""
    if isinstance(picture, bytes):
        return decode(picture)
    if isinstance(picture, str | os.PathLike):
        contents = _core.read_file(picture)
        try:
            return decode(contents)
        except Error as error:
            raise Error(f"{os.fspath(picture)}: {error}") from None
    if not isinstance(picture, np.ndarray):
        # Pillow's would convert without a word, and be taken for BGR.
        raise TypeError(
            f"a picture is a path, a file's bytes, or an array in BGR order, not {type(picture)}"
        )
    if picture.ndim not in (2, 3) or picture.size == 0 or np.atleast_3d(picture).shape[2] > 4:
        raise Error(f"a picture is height x width x 1 to 4 channels, but this is {picture.shape}")
    return _to_eight_bits(np.atleast_3d(picture))


def with_channels(picture: Pixels, channels: int) -> Pixels:
    """To grey or BGR. An alpha channel is dropped."""
    colours = picture[..., : 3 if picture.shape[2] > 2 else 1]
    if colours.shape[2] == channels:
        return colours
    cv2 = opencv()
    code = cv2.COLOR_BGR2GRAY if channels == 1 else cv2.COLOR_GRAY2BGR
    converted: Pixels = np.atleast_3d(cv2.cvtColor(colours, code))
    return converted


def resize(picture: Pixels, size: tuple[int, int], method: _core.Interpolation) -> Pixels:
    """To a height and a width. The result is a new array."""
    cv2 = opencv()
    interpolation = getattr(cv2, f"INTER_{method.name.upper()}")
    resized: Pixels = np.atleast_3d(cv2.resize(picture, size[::-1], interpolation=interpolation))
    return resized


def fit(picture: Pixels, recipe: _core.Recipe) -> Fitted:
    """Converts, resizes, and crops or pads what `read` gave."""
    height, width = picture.shape[:2]
    plain = with_channels(picture, recipe.channels)
    scaled = resize(plain, recipe.scaled_size(height, width), recipe.interpolation)
    return Fitted(recipe.cut_input(scaled, height, width), (height, width))
