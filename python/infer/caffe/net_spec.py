"""Writes a NetParameter from Python calls, as pycaffe's module of this name does.

n = NetSpec()
n.data = layers.Input(shape={"dim": [1, 3, 8, 8]})
n.pool = layers.Pooling(n.data, pool=params.Pooling.AVE, kernel_size=2)
prototxt = str(n.to_proto())
"""

from __future__ import annotations

import functools
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from infer.caffe.proto import caffe_pb2

__all__ = ["NetSpec", "assign_proto", "layers", "param_name_dict", "params", "to_proto"]


@dataclass(frozen=True)
class Top:
    """Output `n` of the layer `fn`."""

    fn: Function
    n: int

    def to_proto(self) -> Any:
        return to_proto(self)


class Function:
    """One layer. `ntop` and `in_place` among its params say which tops it has."""

    def __init__(self, type_name: str, inputs: Iterable[Top], params: Mapping[str, Any]) -> None:
        self.type_name, self.inputs, self.params = type_name, tuple(inputs), dict(params)
        for bottom in self.inputs:
            if not isinstance(bottom, Top):
                kind = type(bottom).__name__
                raise TypeError(f"a {type_name}'s bottom must be a layer's top, not a {kind}")
        self.ntop: int = self.params.pop("ntop", 1)
        self.in_place: bool = self.params.pop("in_place", False)
        self.tops = tuple(Top(self, index) for index in range(self.ntop))


def param_name_dict() -> dict[str, str]:
    """The stem of each layer type's block, such as "inner_product" for "InnerProduct"."""
    return {
        field.message_type.name.removesuffix("Parameter"): field.name.removesuffix("_param")
        for field in caffe_pb2.LayerParameter.DESCRIPTOR.fields
        if field.name.endswith("_param")
    }


def assign_proto(proto: Any, name: str, val: Any) -> None:
    """Sets a message from a dict, and adds one value, or a list, to a repeated field."""
    if name not in proto.DESCRIPTOR.fields_by_name:
        raise AttributeError(f'{proto.DESCRIPTOR.name} has no field "{name}"')

    def fill(message: Any, fields: Mapping[str, Any]) -> None:
        for field, value in fields.items():
            assign_proto(message, field, value)

    target = getattr(proto, name)
    if hasattr(target, "append"):
        for item in val if isinstance(val, list | tuple) else [val]:
            if isinstance(item, Mapping):
                fill(target.add(), item)
            else:
                target.append(item)
    elif isinstance(val, Mapping):
        fill(target, val)
    else:
        setattr(proto, name, val)


class _Writer:
    """Adds layers to a NetParameter. What has no name gets its type and a count, as in "ReLU2"."""

    def __init__(self, names: Mapping[Top | Function, str]) -> None:
        self.net = caffe_pb2.NetParameter()
        self._names = dict(names)
        self._counts: Counter[str] = Counter()
        self._written: dict[Function, Any] = {}
        self._stems = param_name_dict()

    def add(self, wanted: Top | Function) -> None:
        """With the layers that it needs. A deep network would exceed the limit of recursion."""
        stack = [wanted.fn if isinstance(wanted, Top) else wanted]
        while stack:
            if missing := [top.fn for top in stack[-1].inputs if top.fn not in self._written]:
                stack.append(missing[0])
            elif (function := stack.pop()) not in self._written:
                self._write(function)

    def _name(self, named: Top | Function, kind: str) -> str:
        if named not in self._names:
            self._counts[kind] += 1
            self._names[named] = f"{kind}{self._counts[kind]}"
        return self._names[named]

    def _write(self, function: Function) -> None:
        kind = function.type_name
        bottoms = [self._written[top.fn].top[top.n] for top in function.inputs]
        tops = bottoms if function.in_place else [self._name(top, kind) for top in function.tops]
        name = self._name(function.tops[0] if function.tops else function, kind)
        layer = self.net.layer.add(name=name, type=kind, bottom=bottoms, top=tops)
        self._written[function] = layer

        block = getattr(layer, f"{self._stems[kind]}_param") if kind in self._stems else layer
        for field, value in function.params.items():
            owner = block if field in block.DESCRIPTOR.fields_by_name else layer
            try:
                assign_proto(owner, field, value)
            except (AttributeError, TypeError, ValueError) as error:
                raise type(error)(f'layer "{name}" ({kind}), {field}: {error}') from error


def _net_of(wanted: Iterable[Top | Function], names: Mapping[Top | Function, str]) -> Any:
    writer = _Writer(names)
    for each in wanted:
        writer.add(each)
    return writer.net


def to_proto(*tops: Top) -> Any:
    """A NetParameter with the layers that these tops need."""
    return _net_of(tops, {})


class NetSpec:
    """Names tops, and with them their layers: assign each to an attribute or to a key."""

    tops: OrderedDict[str, Any]

    def __init__(self) -> None:
        vars(self)["tops"] = OrderedDict()

    def __getitem__(self, name: str) -> Any:
        return self.tops[name]

    def __setitem__(self, name: str, top: Any) -> None:
        self.tops[name] = top

    def __delitem__(self, name: str) -> None:
        del self.tops[name]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("tops", ()):
            raise AttributeError(f'the NetSpec has no top "{name}"')
        return self.tops[name]

    def __setattr__(self, name: str, top: Any) -> None:
        self.tops[name] = top

    def keys(self) -> list[str]:
        return list(self.tops)

    def to_proto(self) -> Any:
        """A NetParameter with the layers that the named tops need."""
        for name, top in self.tops.items():
            if not isinstance(top, Top | Function):
                raise TypeError(f'"{name}" in the NetSpec must be one top, not {top!r}')
        return _net_of(self.tops.values(), {top: name for name, top in self.tops.items()})


def _make_layer(kind: str, /, *bottoms: Top, **fields: Any) -> Top | tuple[Top, ...] | Function:
    function = Function(kind, bottoms, fields)
    return function.tops[0] if function.ntop == 1 else function.tops or function


class Layers:
    """`layers.TYPE(*bottoms, **fields)` gives the layer's top, its tops, or with none the layer."""

    def __getattr__(self, kind: str) -> Callable[..., Any]:
        if kind.startswith("_"):
            raise AttributeError(kind)
        return functools.partial(_make_layer, kind)


class Parameters:
    """`params.Pooling.MAX` is `caffe_pb2.PoolingParameter.MAX`."""

    def __getattr__(self, kind: str) -> Any:
        return getattr(caffe_pb2, f"{kind}Parameter")


layers = Layers()
params = Parameters()
