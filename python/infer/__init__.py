"""An inference engine for Caffe models.

    net = infer.Net("deploy.prototxt", "weights.caffemodel")
    scores = net.forward(pictures)["prob"]

    label = infer.Classifier("deploy.prototxt", "weights.caffemodel").classify("cat.jpg")[0].label

For programs that were written for pycaffe or for OpenCV, see `infer.caffe`, `infer.dnn` and
`infer.compat`. Importing any of them does not start CUDA.
"""

from infer._blob import Blob
from infer._core import Error, Ops, Tensor
from infer._core import version as __version__
from infer._device import Gpu, current_device, list_gpus, set_device, set_mode_cpu, set_mode_gpu
from infer._files import load_plugin, read_labels, read_mean
from infer._layer import Layer, LoweredLayer
from infer._net import CalibrationReport, LayerInfo, Net, RunReport
from infer._params import Params
from infer._vision import (
    Classifier,
    Detection,
    Detector,
    PictureTransformer,
    Prediction,
    Segmentation,
    Segmenter,
)

__all__ = [
    "Blob",
    "CalibrationReport",
    "Classifier",
    "Detection",
    "Detector",
    "Error",
    "Gpu",
    "Layer",
    "LayerInfo",
    "LoweredLayer",
    "Net",
    "Ops",
    "Params",
    "PictureTransformer",
    "Prediction",
    "RunReport",
    "Segmentation",
    "Segmenter",
    "Tensor",
    "__version__",
    "current_device",
    "list_gpus",
    "load_plugin",
    "read_labels",
    "read_mean",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
]
