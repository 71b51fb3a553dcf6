"""The `infer` command that pip installs. The program itself is a part of the module infer._core.

This file lies outside the package so that the command does not import NumPy, which would slow
its start and run threads of its own beside `infer time`.
"""

import ctypes
import os
import signal
import sys
from importlib.machinery import PathFinder


def main() -> int:
    package = os.path.join(os.path.dirname(os.path.abspath(__file__)), "infer")
    module = PathFinder.find_spec("_core", [package])
    if module is None:
        sys.exit(f"infer: {package} has no compiled module for this Python; install libinfer again")

    # Python's handler only sets a flag, which the program would never look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    argv = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv))
    return int(ctypes.CDLL(module.origin).InferRunCommand(len(sys.argv), argv))
