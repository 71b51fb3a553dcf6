"""Lets a fork's caffemodel pass through NetParameter without loss.

protobuf keeps a field whose number it does not know. But a fork may use a known number for another
block, or give a field of a known block another type. protobuf would then fail to parse the file, or
change the value. Such a foreign block is moved under a number that NetParameter does not know
before the parse, and moved back when the message is serialized.
"""

import warnings
from collections.abc import Iterator
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

_ASIDE = 499_999_999

_classes: dict[str, Any] = {}  # protobuf 4.22 crashes if the class of a nested message is freed.


def _raw_net_class(net: Any) -> Any:
    """A NetParameter whose layers have only their blocks, as bytes, and a place to put them."""
    file = descriptor_pb2.FileDescriptorProto(name="raw.proto")
    raw_net = file.message_type.add(name="Net")
    for layers in net.fields_by_name["layer"], net.fields_by_name["layers"]:
        layer = file.message_type.add(name=layers.message_type.name)
        kind = {"type": "TYPE_MESSAGE", "type_name": f".{layer.name}"}
        raw_net.field.add(name=layers.name, number=layers.number, label="LABEL_REPEATED", **kind)
        layer.field.add(name="aside", number=_ASIDE, label="LABEL_OPTIONAL", **kind)
        for block in layers.message_type.fields:
            if block.name.endswith("_param"):
                layer.field.add(
                    name=block.name, number=block.number, label="LABEL_OPTIONAL", type="TYPE_BYTES"
                )
    made = descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())
    for name, descriptor in made.message_types_by_name.items():
        _classes[name] = message_factory.GetMessageClass(descriptor)
    return _classes["Net"]


def _survives(block: Any, contents: bytes) -> bool:
    """Whether parsing and serializing as that descriptor changes no more than the fields' order."""
    try:
        parsed = message_factory.GetMessageClass(block).FromString(contents)
    except (message.DecodeError, UnicodeDecodeError):
        return False
    return sorted(parsed.SerializeToString()) == sorted(contents)


def _set_aside(raw: Any, net: Any) -> Iterator[str]:
    """Moves the foreign blocks of a raw net, and gives the place of each."""
    for layers in "layer", "layers":
        known = net.fields_by_name[layers].message_type.fields_by_name
        for index, layer in enumerate(getattr(raw, layers)):
            for field, contents in layer.ListFields():
                if field.name in known and not _survives(known[field.name].message_type, contents):
                    setattr(layer.aside, field.name, contents)
                    layer.ClearField(field.name)
                    yield f"{layers}[{index}].{field.name}"


def _put_back(raw: Any) -> None:
    for layer in *raw.layer, *raw.layers:
        for field, contents in layer.aside.ListFields():
            if not layer.HasField(field.name):  # Otherwise the program has replaced it.
                setattr(layer, field.name, contents)
        layer.ClearField("aside")


def preserve_in(net_class: Any) -> None:
    """Replaces the methods of NetParameter that parse and serialize."""
    raw_class = _raw_net_class(net_class.DESCRIPTOR)
    aside_tag = raw_class(layer=[{"aside": {}}]).layer[0].SerializeToString()[:-1]
    merge, serialize = net_class.MergeFromString, net_class.SerializeToString

    def read(self: Any, serialized: bytes) -> int:
        try:
            raw = raw_class.FromString(serialized)
        except message.DecodeError as error:
            raise message.DecodeError("not a binary NetParameter, or a truncated one") from error
        if places := list(_set_aside(raw, net_class.DESCRIPTOR)):
            warnings.warn(
                f"{places[0]} is in a fork's own format ({len(places)} such blocks in all). It "
                "cannot be read or printed, but SerializeToString keeps it.",
                stacklevel=3,
            )
        contents = raw.SerializeToString() if places else serialized
        del raw  # It holds a copy of the weights.
        merge(self, contents)
        return len(serialized)

    def merge_from_string(self: Any, serialized: bytes) -> int:
        return read(self, serialized)  # So that the warning is at one depth in all three.

    def parse_from_string(self: Any, serialized: bytes) -> int:
        self.Clear()
        return read(self, serialized)

    def from_string(serialized: bytes) -> Any:
        read(net := net_class(), serialized)
        return net

    def serialize_to_string(self: Any, **options: Any) -> bytes:
        contents: bytes = serialize(self, **options)
        if aside_tag in contents:  # Where weights happen to hold these bytes, nothing is moved.
            _put_back(raw := raw_class.FromString(contents))
            contents = raw.SerializeToString()
        return contents

    net_class.MergeFromString = merge_from_string
    net_class.ParseFromString = parse_from_string
    net_class.FromString = staticmethod(from_string)
    net_class.SerializeToString = serialize_to_string
