"""Pictures and messages, as in pycaffe. Pictures are arrays of height x width x channels.

Reading a picture needs Pillow, and messages need protobuf. Both come with `libinfer[caffe]`.
"""

import os
from collections.abc import Mapping, Sequence
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from infer._blob import Array
from infer.caffe._left_out import LeftOut, refuse
from infer.caffe.proto import caffe_pb2

AnyArray: TypeAlias = NDArray[Any]

_LUMINANCE = (0.2125, 0.7154, 0.0721)  # Of red, green and blue, as in scikit-image.

# pycaffe's module imports these for itself, and some programs reach them through it.
resize = zoom = LeftOut("caffe.io.resize and zoom; use caffe.io.resize_image, or scikit-image")
skimage = LeftOut("caffe.io.skimage; import skimage itself")


def load_image(filename: str | os.PathLike[str] | IO[bytes], color: bool = True) -> Array:
    """RGB or one grey channel, from 0 to 1. As in pycaffe, EXIF's orientation is not applied."""
    try:
        from PIL import Image
    except ImportError as error:
        raise ImportError("load_image needs Pillow: pip install 'libinfer[caffe]'") from error

    with Image.open(filename) as opened:
        if opened.mode == "F":
            values = np.asarray(opened, np.float64)
        elif opened.mode.startswith("I"):
            values = np.asarray(opened) / 65535
        else:
            grey = opened.mode in ("1", "L", "LA")
            values = np.asarray(opened.convert("L" if grey else "RGBA")) / 255
    if values.ndim == 2:
        values = np.dstack([values] * (3 if color else 1))
    else:
        values = values[..., :3] if color else (values[..., :3] @ _LUMINANCE)[..., np.newaxis]
    return values.astype(np.float32)


def resize_image(im: AnyArray, new_dims: Sequence[int], interp_order: int = 1) -> Array:
    """Interpolates linearly (order 1) or takes the nearest pixel (order 0), without smoothing.

    With 1 or 3 channels it does as the scikit-image of Caffe's day did: pixels' centres correspond,
    and beyond the edge lies the picture's least value. Otherwise the corner pixels correspond.
    """
    if interp_order not in (0, 1):
        refuse(f"resize_image with interp_order={interp_order}; it has 0 and 1")
    values = np.asarray(im, np.float64)
    by_centres = values.shape[-1] in (1, 3)
    least = values.min()
    for axis, new in enumerate(new_dims[:2]):
        old = values.shape[axis]
        places = (
            (np.arange(new) + 0.5) * old / new - 0.5 if by_centres else np.linspace(0, old - 1, new)
        )
        if interp_order == 0:
            places = np.floor(places + 0.5)
        before = np.floor(places).astype(int)
        share = (places - before).reshape(-1, *[1] * (values.ndim - 1))
        padding = [(1, 1)] + [(0, 0)] * (values.ndim - 1)
        lines = np.pad(values.swapaxes(0, axis), padding, constant_values=least)
        values = (lines[before + 1] * (1 - share) + lines[before + 2] * share).swapaxes(0, axis)
    return np.ascontiguousarray(values, np.float32)


def oversample(images: Sequence[AnyArray] | AnyArray, crop_dims: Sequence[int]) -> Array:
    """For each picture: the four corners and the centre, then those five mirrored."""
    height, width = crop_dims
    crops = []
    for image in images:
        down, across = image.shape[0] - height, image.shape[1] - width
        if down < 0 or across < 0:
            raise ValueError(f"cannot crop {height}x{width} from a picture of shape {image.shape}")
        corners = [(0, 0), (0, across), (down, 0), (down, across), (down // 2, across // 2)]
        five = [image[y : y + height, x : x + width] for y, x in corners]
        crops += five + [crop[:, ::-1] for crop in five]
    return np.array(crops, np.float32)


class Transformer:
    """Turns a picture into an input.

    In this order, it resizes, transposes, swaps the channels, multiplies by the raw scale,
    subtracts the mean and multiplies by the input scale. Each setting is for one input, by name.
    """

    def __init__(self, inputs: Mapping[str, Sequence[int]]) -> None:
        """Takes the shape of each input."""
        self.inputs = inputs
        self.transpose: dict[str, Sequence[int]] = {}
        self.channel_swap: dict[str, Sequence[int]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, AnyArray] = {}
        self.input_scale: dict[str, float] = {}

    def _shape(self, name: str) -> tuple[int, ...]:
        """Of one item."""
        if name not in self.inputs:
            raise ValueError(f'"{name}" is not one of the inputs, which are {list(self.inputs)}')
        return tuple(self.inputs[name][1:])

    def set_transpose(self, in_: str, order: Sequence[int]) -> None:
        if len(order) != len(self._shape(in_)):
            raise ValueError(f"the order {order} does not fit items of shape {self._shape(in_)}")
        self.transpose[in_] = order

    def set_channel_swap(self, in_: str, order: Sequence[int]) -> None:
        if len(order) != self._shape(in_)[0]:
            raise ValueError(f"the order {order} does not fit {self._shape(in_)[0]} channels")
        self.channel_swap[in_] = order

    def set_raw_scale(self, in_: str, scale: float) -> None:
        self._shape(in_)
        self.raw_scale[in_] = scale

    def set_input_scale(self, in_: str, scale: float) -> None:
        self._shape(in_)
        self.input_scale[in_] = scale

    def set_mean(self, in_: str, mean: AnyArray) -> None:
        """One value for each channel, or a picture with its channels first, which is resized."""
        shape, mean = self._shape(in_), np.asarray(mean)
        mean = mean.reshape(-1, 1, 1) if mean.ndim == 1 else mean[None] if mean.ndim == 2 else mean
        if mean.ndim != 3 or len(mean) != shape[0]:
            raise ValueError(f"a mean of shape {mean.shape} does not fit items of shape {shape}")
        if mean.shape[1:] not in ((1, 1), shape[1:]):
            mean = resize_image(mean.transpose(1, 2, 0), shape[1:]).transpose(2, 0, 1)
        self.mean[in_] = mean

    def preprocess(self, in_: str, data: AnyArray) -> Array:
        size = self._shape(in_)[1:]
        values = np.array(data, np.float32)
        if values.shape[:2] != size:
            values = resize_image(values, size)
        if in_ in self.transpose:
            values = values.transpose(self.transpose[in_])
        if in_ in self.channel_swap:
            values = values[list(self.channel_swap[in_])]
        values *= self.raw_scale.get(in_, 1)
        values -= self.mean.get(in_, 0)
        values *= self.input_scale.get(in_, 1)
        return values

    def deprocess(self, in_: str, data: AnyArray) -> Array:
        """Undoes all but the resizing."""
        self._shape(in_)
        values = np.array(data, np.float32).squeeze()
        values = (values / self.input_scale.get(in_, 1) + self.mean.get(in_, 0)).astype(np.float32)
        values /= self.raw_scale.get(in_, 1)
        if in_ in self.channel_swap:
            values = values[np.argsort(self.channel_swap[in_])]
        if in_ in self.transpose:
            values = np.array(values, ndmin=len(self.transpose[in_]))
            values = values.transpose(np.argsort(self.transpose[in_]))
        return values


def blobproto_to_array(blob: Any, return_diff: bool = False) -> AnyArray:
    values = np.array(blob.diff if return_diff else blob.data or blob.double_data)
    if any(blob.HasField(axis) for axis in ("num", "channels", "height", "width")):
        return values.reshape(blob.num, blob.channels, blob.height, blob.width)
    return np.reshape(values, tuple(blob.shape.dim))


def array_to_blobproto(arr: AnyArray, diff: AnyArray | None = None) -> Any:
    blob = caffe_pb2.BlobProto(shape={"dim": arr.shape}, data=arr.ravel().tolist())
    if diff is not None:
        blob.diff.extend(diff.ravel().tolist())
    return blob


def arraylist_to_blobprotovector_str(arraylist: Sequence[AnyArray]) -> bytes:
    blobs = [array_to_blobproto(array) for array in arraylist]
    return bytes(caffe_pb2.BlobProtoVector(blobs=blobs).SerializeToString())


def blobprotovector_str_to_arraylist(str: bytes) -> list[AnyArray]:
    return [blobproto_to_array(blob) for blob in caffe_pb2.BlobProtoVector.FromString(str).blobs]


def array_to_datum(arr: AnyArray, label: int | None = None) -> Any:
    """Takes channels x height x width. uint8 is stored as bytes, and any other type as floats."""
    if arr.ndim != 3:
        raise ValueError(f"a Datum has three axes, but the array has shape {arr.shape}")
    channels, height, width = arr.shape
    datum = caffe_pb2.Datum(channels=channels, height=height, width=width, label=label)
    if arr.dtype == np.uint8:
        datum.data = arr.tobytes()
    else:
        datum.float_data.extend(arr.astype(float).ravel().tolist())
    return datum


def datum_to_array(datum: Any) -> AnyArray:
    if datum.encoded:
        raise ValueError("the Datum holds an encoded picture; use load_image(BytesIO(datum.data))")
    values = np.frombuffer(datum.data, np.uint8) if datum.data else datum.float_data
    return np.array(values).reshape(datum.channels, datum.height, datum.width)
