"""Caffe's messages, such as NetParameter and BlobProto, as real protobuf messages.

They are made when first used, so any release of protobuf serves, and in a pool of their own, so the
process may have another caffe.proto. The engine does not use them.
"""

import functools
import threading
from typing import Any

from infer.caffe._caffe import TEST as TEST
from infer.caffe._caffe import TRAIN as TRAIN

_lock = threading.Lock()  # Two threads must not each make classes of their own.


def _members() -> dict[str, Any]:
    with _lock:
        return _make_members()


@functools.cache
def _make_members() -> dict[str, Any]:
    try:
        from google.protobuf import descriptor_pool, message_factory
        from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
    except ImportError as error:
        raise ImportError("caffe_pb2 needs protobuf: pip install 'libinfer[caffe]'") from error
    from infer.caffe.proto import _foreign_blocks, _schema

    file = descriptor_pool.DescriptorPool().AddSerializedFile(
        _schema.describe().SerializeToString()
    )
    members = {"DESCRIPTOR": file, "Phase": EnumTypeWrapper(file.enum_types_by_name["Phase"])}
    for name, descriptor in file.message_types_by_name.items():
        members[name] = message_factory.GetMessageClass(descriptor)
        members[name].__module__ = __name__  # Where pickle looks for the class.
    _foreign_blocks.preserve_in(members["NetParameter"])
    return members


def __dir__() -> list[str]:
    return ["TEST", "TRAIN", *_members()]


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name.startswith("_") or name not in _members():
        raise AttributeError(
            f"infer's caffe_pb2 has no {name}. It has the messages of BVLC's Caffe, of SSD and of "
            "the built-in layers. For others, compile your fork's caffe.proto with protoc, and "
            "import that module under another name."
        )
    return _members()[name]
