"""Importing this lets a program for pycaffe, or for OpenCV 4's Caffe importer, run unchanged.

- `import caffe` gives `infer.caffe`, even where Caffe is installed.
- An OpenCV that lacks `cv2.dnn.readNetFromCaffe` gets `infer.dnn`'s, and its Model classes take
  Caffe's files and Nets again. OpenCV 4 is left alone.
- The processes that `multiprocessing` starts get the same.

Neither `caffe` nor `cv2` is imported before the program asks for it.
"""

import importlib
import importlib.util
import multiprocessing.spawn
import os
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

__all__: list[str] = []


def _patch_opencv(cv2: Any) -> None:
    if not hasattr(cv2, "dnn") or hasattr(cv2.dnn, "readNetFromCaffe"):
        return
    from infer import dnn

    def in_both(name: str, ours: Any) -> None:
        theirs = getattr(cv2, name, None)

        def call(*args: Any) -> None:
            ours(*args)
            if theirs is not None:
                theirs(*args)

        setattr(cv2, name, call)

    cv2.dnn._opencv_readNet = cv2.dnn.readNet
    cv2.dnn.readNet = dnn.readNet
    cv2.dnn.readNetFromCaffe = dnn.readNetFromCaffe
    in_both("dnn_registerLayer", dnn.registerLayer)
    in_both("dnn_unregisterLayer", dnn.unregisterLayer)
    for name in "Model", "ClassificationModel", "DetectionModel", "SegmentationModel":
        if hasattr(cv2.dnn, name):
            either = _ours_or_theirs(getattr(dnn, name), getattr(cv2.dnn, name))
            setattr(cv2.dnn, name, either)
            setattr(cv2, f"dnn_{name}", either)


def _ours_or_theirs(ours: type, theirs: type) -> type:
    """A class like OpenCV's, but which makes one of ours for a Caffe model."""
    from infer.dnn import Net
    from infer.dnn._reading import caffe_sources

    def new(cls: type, *args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        files = [each for each in given if isinstance(each, str | os.PathLike)]
        if any(isinstance(each, Net) for each in given) or caffe_sources(*files):
            return ours(*args, **kwargs)
        return theirs.__new__(cls)  # type: ignore[call-overload]

    return type(theirs.__name__, (theirs,), {"__new__": new, "__module__": theirs.__module__})


def _extend_to_child_processes() -> None:
    """`spawn` and `forkserver` import the program anew, so they have to import this before it."""
    prepare = multiprocessing.spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        return prepare(name) | {"infer": _Importer}  # Unpickling a class imports its module.

    multiprocessing.spawn.get_preparation_data = get_preparation_data
    multiprocessing.set_forkserver_preload([__name__])


def _has_caffe_module(name: str) -> bool:
    """For a module of pycaffe's that is left out, raises an error that says what to use instead."""
    from infer.caffe import _left_out

    if feature := _left_out.MODULES.get(name.removeprefix("caffe.")):
        raise ModuleNotFoundError(_left_out.message_for(feature), name=name)
    return importlib.util.find_spec(f"infer.{name}") is not None


class _Importer(MetaPathFinder, Loader):
    """Takes the import of `caffe` or `cv2`, and puts the real module in the place of its own."""

    importing_opencv = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] == "caffe":
            return ModuleSpec(name, self) if _has_caffe_module(name) else None
        if name != "cv2" or self.importing_opencv:
            return None
        self.importing_opencv = True
        try:
            return ModuleSpec(name, self) if importlib.util.find_spec(name) else None
        finally:
            self.importing_opencv = False

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name != "cv2":
            sys.modules[name] = importlib.import_module(f"infer.{name}")
            return
        del sys.modules[name]
        self.importing_opencv = True
        try:
            _patch_opencv(importlib.import_module(name))
        finally:
            self.importing_opencv = False


if "caffe" in sys.modules and sys.modules["caffe"].__name__ != "infer.caffe":
    raise ImportError("another caffe has been imported already; import infer.compat before it")
if "cv2" in sys.modules:
    _patch_opencv(sys.modules["cv2"])
sys.meta_path.insert(0, _Importer())
_extend_to_child_processes()
