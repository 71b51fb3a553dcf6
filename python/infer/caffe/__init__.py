"""pycaffe's interface for inference. After `import infer.compat`, this is `import caffe`."""

import sys

from infer import _core
from infer._device import set_device, set_mode_cpu, set_mode_gpu
from infer.caffe import io, proto
from infer.caffe._caffe import TEST, TRAIN, Layer
from infer.caffe._left_out import LeftOut
from infer.caffe.classifier import Classifier
from infer.caffe.pycaffe import Net

__version__ = "1.0.0"  # Of the interface.

# Scripts import these whether they use them or not.
SGDSolver = NesterovSolver = AdaGradSolver = RMSPropSolver = AdaDeltaSolver = AdamSolver = (
    get_solver
) = LeftOut("solvers, as it does not train")
NetSpec = layers = params = to_proto = LeftOut("NetSpec, for writing a prototxt")
Detector = LeftOut("caffe.Detector, for R-CNN's windows")


def layer_type_list() -> list[str]:
    return _core.layer_types()


def init_log(level: int = 0, stderr: bool = False) -> None:
    """Does nothing, as infer logs nothing unless GLOG_v is set."""


def log(message: str) -> None:
    print(message, file=sys.stderr)


def set_random_seed(seed: int) -> None:
    """Does nothing, as inference draws no random numbers and fillers have a fixed seed."""


__all__ = [
    "TEST",
    "TRAIN",
    "Classifier",
    "Layer",
    "Net",
    "init_log",
    "io",
    "layer_type_list",
    "log",
    "proto",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_random_seed",
]
