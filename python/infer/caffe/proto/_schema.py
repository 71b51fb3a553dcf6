"""Makes protobuf's description of Caffe's messages from the texts in `_bvlc`, `_ssd` and `_forks`.

A definition starts in the first column, and may go on in indented lines:

    Message: 1 name type, 2 name type default, 3 name [type], 4 name [type] packed
    Message (5 block): ...       is also the field `block` of LayerParameter, with the number 5
    Message: 6 block             a field of the same type as LayerParameter's `block`
    Message.Enum = FIRST SECOND  counts from 0
    Message.Enum = 1 FIRST       counts from 1

Brackets make a field repeated. A later definition of a message or an enum adds to it.

What is written without a number, and what is added to an enum, gets the next private number of its
message or enum. These end up in users' files, so add only after what is there.
"""

import re
from collections.abc import Iterator
from typing import Any

from google.protobuf import descriptor_pb2

from infer.caffe.proto import _bvlc, _forks, _ssd

_FIRST_PRIVATE_NUMBER = 500_000_000  # Far above the forks' numbers, and below protobuf's limit.

_Field = descriptor_pb2.FieldDescriptorProto


def _definitions() -> Iterator[str]:
    text = re.sub(r"\n +", " ", _bvlc.SCHEMA + _ssd.SCHEMA + _forks.SCHEMA)
    return (line for line in text.splitlines() if line and not line.startswith("#"))


def _private_number(siblings: Any) -> int:
    return _FIRST_PRIVATE_NUMBER + sum(each.number >= _FIRST_PRIVATE_NUMBER for each in siblings)


def _find_or_add(definitions: Any, name: str) -> Any:
    for definition in definitions:
        if definition.name == name:
            return definition
    return definitions.add(name=name)


def _add_values(enum: Any, names: list[str]) -> None:
    first = _private_number(enum.value) if enum.value else 0
    if names[0].isdigit():
        first = int(names.pop(0))
    for number, name in enumerate(names, first):
        enum.value.add(name=name, number=number)


def _add_field(message: Any, words: list[str], block_types: dict[str, str]) -> None:
    number = int(words.pop(0)) if words[0].isdigit() else _private_number(message.field)
    name, written, *extra = words if len(words) > 1 else (words[0], block_types[words[0]])
    kind = written.strip("[]")
    label = _Field.LABEL_OPTIONAL if kind == written else _Field.LABEL_REPEATED
    field = message.field.add(name=name, number=number, label=label)
    if kind.islower():
        field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    else:
        field.type_name = kind
    if extra == ["packed"]:
        field.options.packed = True
    elif extra:
        (field.default_value,) = extra


def _resolve_types(file: Any) -> None:
    """Gives each field that names a message or an enum its kind and the full name."""
    enums = {enum.name for enum in file.enum_type}
    enums |= {f"{each.name}.{enum.name}" for each in file.message_type for enum in each.enum_type}
    for message in file.message_type:
        for field in message.field:
            if name := field.type_name:
                name = nested if (nested := f"{message.name}.{name}") in enums else name
                field.type = _Field.TYPE_ENUM if name in enums else _Field.TYPE_MESSAGE
                field.type_name = f".caffe.{name}"


def describe() -> Any:
    """The FileDescriptorProto of all the messages."""
    file = descriptor_pb2.FileDescriptorProto(name="caffe.proto", package="caffe")
    block_types: dict[str, str] = {}
    for definition in _definitions():
        if " = " in definition:
            path, values = definition.split(" = ")
            outer, _, name = path.rpartition(".")
            scope = _find_or_add(file.message_type, outer) if outer else file
            _add_values(_find_or_add(scope.enum_type, name), values.split())
            continue
        heading, fields = definition.split(": ")
        name, *block = re.findall(r"\w+", heading)
        if block:
            block_types[block[-1]] = name
            _add_field(_find_or_add(file.message_type, "LayerParameter"), block, block_types)
        message = _find_or_add(file.message_type, name)
        for field in fields.split(", "):
            _add_field(message, field.split(), block_types)
    _resolve_types(file)
    return file
