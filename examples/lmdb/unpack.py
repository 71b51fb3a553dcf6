#!/usr/bin/env python3
"""Writes the pictures of an LMDB of Caffe's Datums to a folder, with a list for `classify -list`.

    unpack.py ilsvrc12_val_lmdb val

It needs the packages lmdb and pillow, and not Caffe. Nothing is lost: an encoded picture is written
as it is, and a plain one as a PNG.
"""

import io
import itertools
import sys
from pathlib import Path
from typing import Any

import lmdb
from PIL import Image

CHANNELS, HEIGHT, WIDTH, DATA, LABEL, FLOAT_DATA, ENCODED = range(1, 8)  # Datum's fields.


def varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in itertools.count(0, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            break
    return value


def fields(record: bytes) -> dict[int, Any]:
    stream = io.BytesIO(record)
    found: dict[int, Any] = {}
    while stream.tell() < len(record):
        number, kind = divmod(varint(stream), 8)
        if number == FLOAT_DATA:
            sys.exit("this database holds floats, not pictures")
        found[number] = stream.read(varint(stream)) if kind == 2 else varint(stream)
    return found


def write_picture(datum: dict[int, Any], stem: Path) -> Path:
    if datum.get(ENCODED):
        file = stem.with_suffix(f".{Image.open(io.BytesIO(datum[DATA])).format}".lower())
        file.write_bytes(datum[DATA])
        return file
    area = datum[HEIGHT] * datum[WIDTH]
    planes = [
        Image.frombytes("L", (datum[WIDTH], datum[HEIGHT]), datum[DATA][c * area : (c + 1) * area])
        for c in reversed(range(datum[CHANNELS]))  # Caffe stores B, G, R.
    ]
    file = stem.with_suffix(".png")
    Image.merge("RGB" if len(planes) == 3 else "L", planes).save(file)
    return file


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    out = Path(sys.argv[2])
    out.mkdir()
    draft = out / "val.part"  # A list that was cut short would give a wrong accuracy.
    with lmdb.open(sys.argv[1], readonly=True, lock=False).begin() as db, draft.open("w") as lines:
        for i, (_, record) in enumerate(db.cursor()):
            datum = fields(record)
            print(write_picture(datum, out / f"{i:08}").name, datum.get(LABEL, 0), file=lines)
    draft.rename(out / "val.txt")


if __name__ == "__main__":
    main()
