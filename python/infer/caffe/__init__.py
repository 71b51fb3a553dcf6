"""pycaffe's interface for inference. After `import infer.compat`, this is `import caffe`."""

import sys
from typing import TYPE_CHECKING, NoReturn

from infer import _core
from infer._device import set_device, set_mode_cpu, set_mode_gpu
from infer.caffe import _left_out, draw, io, proto
from infer.caffe._caffe import TEST, TRAIN, Layer
from infer.caffe._left_out import TRAINING, LeftOut
from infer.caffe.classifier import Classifier
from infer.caffe.net_spec import NetSpec, layers, params, to_proto
from infer.caffe.pycaffe import Net

__version__ = "1.0.0"  # Of the interface.

# Scripts import these whether they use them or not.
SGDSolver = NesterovSolver = AdaGradSolver = RMSPropSolver = AdaDeltaSolver = AdamSolver = (
    get_solver
) = LeftOut(f"solvers, {TRAINING}")
solver_count = set_solver_count = solver_rank = set_solver_rank = LeftOut(
    f"the count and the rank of solvers, {TRAINING}"
)
NCCL = set_multiprocess = LeftOut(f"NCCL and set_multiprocess, {TRAINING}")
Timer = LeftOut("caffe.Timer; use time.perf_counter, as a forward returns only when it is done")
Detector = detector = LeftOut(_left_out.MODULES["detector"])
coord_map = LeftOut(_left_out.MODULES["coord_map"])
model_libs = LeftOut(_left_out.MODULES["model_libs"])
set_phase_test = set_phase_train = LeftOut(
    "set_phase_test and set_phase_train, from before Caffe 1.0; give the Net caffe.TEST"
)


def _refuse_attribute(name: str) -> NoReturn:
    raise AttributeError(
        f"infer's caffe has no {name}, and neither has Caffe 1.0's. If a fork added it, look for "
        "its equivalent in help(infer)."
    )


if not TYPE_CHECKING:  # A type checker would take any name for an attribute.
    __getattr__ = _refuse_attribute


def has_nccl() -> bool:
    return False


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
    "NetSpec",
    "draw",
    "has_nccl",
    "init_log",
    "io",
    "layer_type_list",
    "layers",
    "log",
    "params",
    "proto",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_random_seed",
    "to_proto",
]
