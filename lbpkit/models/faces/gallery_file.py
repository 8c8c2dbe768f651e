"""Reads version 1 of the model file, which held only galleries. docs/saving.md describes it."""

import hashlib
import json
import math
import os
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..._core.labels import check_labels
from ..._core.parameters import check_integer
from ..._core.state import State
from .calibration import check_rate
from .features import SIDE
from .gallery import Albums
from .model import MOST_PEOPLE
from .stored import albums_from, check_label_lengths, model_shapes

_PREAMBLE = struct.Struct("<8sII")  # the magic bytes, the version, the length of the header
_LONGEST_HEADER = 2**26
_DIGEST_SIZE = 32
_FLOAT = np.dtype("<f4")


def read_gallery(path: Path) -> tuple[Albums, float]:
    """The albums, with their model, and the false accept rate. The file has the magic bytes."""
    with path.open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        try:
            if len(preamble) < _PREAMBLE.size:
                raise ValueError("It is cut short.")
            _, version, header_size = _PREAMBLE.unpack(preamble)
            check_integer("The version", version, 1, 1)
            return _read_body(file, preamble, header_size)
        except (ValueError, TypeError, RecursionError) as error:
            raise OSError(
                f"The gallery {path} is damaged. {str(error)[:200].rstrip('.')}. Restore it from "
                "a backup, or enroll the photos again."
            ) from None


def _read_body(file: BinaryIO, preamble: bytes, header_size: int) -> tuple[Albums, float]:
    digest = hashlib.sha256(preamble)

    def read(size: int) -> bytes:
        part = file.read(size)
        digest.update(part)
        return part

    size = os.fstat(file.fileno()).st_size
    if header_size > min(_LONGEST_HEADER, size - len(preamble)):
        raise ValueError(f"Its header claims {header_size:,} bytes, and the file has {size:,}.")
    header = _parse_header(read(header_size))
    labels, counts = header["labels"], header["photos"]
    shapes = model_shapes(len(labels), header["axes"], header["stranger_scores"]) if labels else {}
    sizes = [math.prod(shape) * _FLOAT.itemsize for shape in shapes.values()]
    # Nothing is allocated on the header's word alone.
    expected = len(preamble) + header_size + sum(counts) * SIDE**2 + sum(sizes) + _DIGEST_SIZE
    if size != expected:
        raise ValueError(f"It has {size:,} bytes where its header calls for {expected:,}.")

    state: State = {
        "labels": check_labels(labels) if labels else np.empty(0, np.int64),
        "photos": np.array(counts, np.int64),
        "faces": np.frombuffer(read(sum(counts) * SIDE**2), np.uint8).reshape(-1, SIDE, SIDE),
        "strangers": header["strangers"],
    }
    for (name, shape), part in zip(shapes.items(), sizes, strict=True):
        state[name] = np.frombuffer(read(part), _FLOAT).reshape(shape)
    if file.read(_DIGEST_SIZE) != digest.digest():
        raise ValueError("Its checksum does not match.")
    return albums_from(state), header["false_accept_rate"]


def _parse_header(text: bytes) -> dict[str, Any]:
    try:
        header: dict[str, Any] = json.loads(text)
    except ValueError:
        raise ValueError("Its header is not JSON.") from None
    fields = {"false_accept_rate", "labels", "photos", "axes", "stranger_scores", "strangers"}
    if not isinstance(header, dict) or set(header) != fields:
        raise ValueError("Its header has the wrong fields.")
    labels, counts = header["labels"], header["photos"]
    if not (isinstance(labels, list) and isinstance(counts, list)):
        raise ValueError("Its labels and photos are not lists.")
    if not all(isinstance(label, str | int | float) for label in labels):
        raise ValueError("A label is neither text nor a number.")
    check_label_lengths(labels)
    for count in counts:
        check_integer("A number of photos", count)
    check_rate(header["false_accept_rate"])
    check_integer("axes", header["axes"], 0, MOST_PEOPLE)
    check_integer("stranger_scores", header["stranger_scores"], 0)
    return header
