"""Errors for the parts of pycaffe that infer leaves out. Each says what to use instead."""

from typing import NoReturn

TRAINING = "as it does not train; train with Caffe, and load the caffemodel here"

MODULES = {
    "coord_map": "caffe.coord_map; give a Crop layer its offset, or use the AutoCrop layer",
    "detector": "caffe.Detector, for R-CNN's windows; crop them, and use Net.forward_all",
    "model_libs": "SSD's caffe.model_libs; copy that file beside your script, and import it there",
}
"""The submodules of `caffe` that are left out."""


def message_for(feature: str) -> str:
    return f"infer leaves this out: {feature}"


def refuse(feature: str) -> NoReturn:
    raise NotImplementedError(message_for(feature))


class LeftOutAttributeError(NotImplementedError, AttributeError):
    """Also an AttributeError, so that `hasattr` gives False."""


class LeftOut:
    """Stands for a function, a class or a module. It can be imported, but using it is an error."""

    def __init__(self, feature: str) -> None:
        self._feature = feature

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        refuse(self._feature)

    def __mro_entries__(self, bases: object) -> NoReturn:
        refuse(self._feature)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise LeftOutAttributeError(message_for(self._feature))


class LeftOutAttribute:
    """Stands for an attribute of a class's objects. A program may still set one of that name."""

    def __init__(self, feature: str) -> None:
        self._feature = feature

    def __get__(self, instance: object, owner: type | None = None) -> "LeftOutAttribute":
        if instance is None:
            return self
        raise LeftOutAttributeError(message_for(self._feature))
