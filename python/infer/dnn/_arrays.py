"""The arrays that OpenCV's functions take."""

from typing import Any

import numpy as np

from infer._blob import Array


def as_array(values: Any) -> Any:
    """Takes a cv2.UMat too."""
    return values.get() if type(values).__name__ == "UMat" else values


def as_floats(values: Any) -> Array:
    """Dense float32, without a copy if it is that already."""
    array = np.asarray(as_array(values))
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the array holds {array.dtype}, not real numbers")
    return np.require(array, np.float32, ["C", "A"])
