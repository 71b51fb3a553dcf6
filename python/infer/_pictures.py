"""What the `classify` program does to a picture, for Python. It needs OpenCV."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from infer import _core
from infer._blob import Array
from infer._core import Error
from infer._params import Params

_INTERPOLATIONS = {"LINEAR": cv2.INTER_LINEAR, "CUBIC": cv2.INTER_CUBIC, "AREA": cv2.INTER_AREA}
_MAX_PIXELS_BEFORE_CROP = 1 << 26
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
        raise Error("damaged, or not a picture in a format that OpenCV reads, such as JPEG or PNG")
    if picture.dtype == np.uint16:
        picture = (picture >> 8).astype(np.uint8)
    if picture.dtype != np.uint8:
        raise Error(f"the pixels are {picture.dtype}, whose range is unknown")
    if orientation > 4:
        picture = picture.swapaxes(0, 1)
    return np.ascontiguousarray(np.flip(picture, _FLIPPED_AXES[(orientation - 1) % 4]))


def channel_means(file: Path) -> tuple[float, ...]:
    """Of a picture whose channels come first or last."""
    mean = np.squeeze(_core.read_array(file)).astype(np.float64)
    if mean.size in (1, 3):
        return tuple(mean.ravel())
    if mean.ndim == 2:
        return (mean.mean(),)
    if mean.ndim == 3 and 3 in (mean.shape[0], mean.shape[2]):
        return tuple(mean.mean(axis=(1, 2) if len(mean) == 3 else (0, 1)))
    raise Error(f"{file}: a mean is one picture of 1 or 3 channels, but its shape is {mean.shape}")


@dataclass(frozen=True)
class Preprocessing:
    """As in `preprocess.prototxt`."""

    rgb: bool = False
    resize: Sequence[int] = ()
    interpolation: int = cv2.INTER_LINEAR
    mean: Sequence[float] = ()
    scale: Sequence[float] = ()

    @classmethod
    def read(cls, file: Path) -> Self:
        block = _core.read_params(file)
        settings = Params(block)

        def choice(name: str, words: Sequence[str]) -> str:
            if (word := settings.get(name, words[0])) not in words:
                settings.fail(name, f'"{name}" must be one of {", ".join(words)}, not {word}')
            return word

        result = cls(
            rgb=choice("channel_order", ["BGR", "RGB"]) == "RGB",
            resize=settings.list("resize", int),
            interpolation=_INTERPOLATIONS[choice("interpolation", list(_INTERPOLATIONS))],
            mean=settings.list("mean", float),
            scale=settings.list("scale", float),
        )
        block.reject_unread()
        return result

    def check(self, shape: Sequence[int]) -> None:
        """Against the input's channels, height and width."""
        channels, *size = shape
        for name, values in ("mean", self.mean), ("scale", self.scale):
            if len(values) not in (0, 1, channels) or not np.isfinite(values).all():
                raise Error(f"the {name} is {list(values)}; give 1 or {channels} finite values")
        least = [min(size)] if len(self.resize) == 1 else size
        if self.resize and (len(self.resize) > 2 or np.less(self.resize, least).any()):
            raise Error(f"resize {list(self.resize)} does not cover the input's {size}")

    def apply(self, picture: NDArray[Any], shape: Sequence[int]) -> Array:
        channels, height, width = shape
        scaled = [height, width]
        if len(self.resize) == 1:
            sides = picture.shape[:2]
            scaled = [side * self.resize[0] // min(sides) for side in sides]
        elif self.resize:
            scaled = list(self.resize)
        if scaled[0] < height or scaled[1] < width or np.prod(scaled) > _MAX_PIXELS_BEFORE_CROP:
            raise Error(
                f"resizing makes this picture {scaled}, unfit to crop {height}x{width} from"
            )

        if channels == 1:
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        picture = np.atleast_3d(cv2.resize(picture, scaled[::-1], interpolation=self.interpolation))
        top, left = (scaled[0] - height) // 2, (scaled[1] - width) // 2
        picture = picture[top : top + height, left : left + width, :: -1 if self.rgb else 1]
        values = picture - np.array(self.mean or 0, np.float32)
        values *= np.array(self.scale or 1, np.float32)
        planes: Array = values.transpose(2, 0, 1)
        return planes
