"""Reads the weights in a `.caffemodel` file, with no Caffe installed."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from abivirnet.base.messages import AbivirnetError

# The part of Caffe's schema that holds weights: message -> (field, number, type). Every field is read as repeated.
_SCHEMA = {
    "Blob": [("data", 5, "float"), ("double_data", 8, "double")],
    "OldLayer": [("name", 4, "bytes"), ("blobs", 6, "Blob")],
    "Layer": [("name", 1, "bytes"), ("blobs", 7, "Blob")],
    "Net": [("layers", 2, "OldLayer"), ("layer", 100, "Layer")],
}


@cache
def _net_class() -> Any:
    kinds = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="caffe_weights.proto")
    for message, fields in _SCHEMA.items():
        described = schema.message_type.add(name=message)
        for name, number, kind in fields:
            field = described.field.add(name=name, number=number, label=kinds.LABEL_REPEATED)
            if kind in _SCHEMA:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Net"))


def read_caffemodel(path: Path) -> dict[str, list[np.ndarray]]:
    """Layer name to its flat float32 blobs, from either of Caffe's encodings (`layers` or `layer`)."""
    try:
        net = _net_class().FromString(path.read_bytes())
    except OSError as error:
        raise AbivirnetError(f"Cannot read the weights {path}: {error.strerror}. Name a .caffemodel file.") from None
    except DecodeError:
        raise AbivirnetError(f"{path} is not a whole .caffemodel file. Download or unpack it again.") from None
    return {
        layer.name[-1].decode(errors="replace"): [
            np.array(blob.data or blob.double_data, "float32") for blob in layer.blobs
        ]
        for layer in (*net.layers, *net.layer)
        if layer.name and layer.blobs
    }
