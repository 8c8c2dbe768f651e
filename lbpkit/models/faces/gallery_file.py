"""Reads version 1 of the model file, which held only galleries. docs/saving.md describes it."""

import hashlib
import json
import os
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..._core.labels import check_labels
from ..._core.parameters import check_integer
from ..._core.state import State
from .crops import SHAPE, SIDE
from .embedder import FaceEmbedder
from .embedding import check_rate
from .gallery import Gallery
from .stored import check_label_lengths, gallery_from

_PREAMBLE = struct.Struct("<8sII")  # the magic bytes, the version, the length of the header
_LONGEST_HEADER = 2**26
_DIGEST_SIZE = 32
#: It ends with a model that is of no use any more: so many floats, and more by the header.
_FIXED_FLOATS, _FLOATS_PER_AXIS = 4 * 32 * 32 + 590 * 96 + 72 * 96, 72 * 96


def read_gallery(file: BinaryIO, path: Path) -> tuple[Gallery, float]:
    """The people, and the false accept rate. The file has the magic bytes."""
    preamble = file.read(_PREAMBLE.size)
    try:
        if len(preamble) < _PREAMBLE.size:
            raise ValueError("It is cut short.")
        _, version, header_size = _PREAMBLE.unpack(preamble)
        check_integer("The version", version, 1, 1)
        return _read_body(file, preamble, header_size)
    except (ValueError, TypeError, RecursionError) as error:
        raise OSError(
            f"The gallery {path} is damaged. {str(error)[:200].rstrip('.')}. Restore it from a "
            "backup, or enroll the photos again."
        ) from None


def _read_body(file: BinaryIO, preamble: bytes, header_size: int) -> tuple[Gallery, float]:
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
    floats = _FIXED_FLOATS + header["axes"] * (_FLOATS_PER_AXIS + len(labels))
    model_size = 4 * (floats + header["stranger_scores"]) if labels else 0
    # Nothing is allocated on the header's word alone.
    expected = len(preamble) + header_size + sum(counts) * SIDE**2 + model_size + _DIGEST_SIZE
    if size != expected:
        raise ValueError(f"It has {size:,} bytes where its header calls for {expected:,}.")

    state: State = {
        "labels": check_labels(labels) if labels else np.empty(0, np.int64),
        "photos": np.array(counts, np.int64),
        "faces": np.frombuffer(read(sum(counts) * SIDE**2), np.uint8).reshape(-1, *SHAPE),
    }
    read(model_size)
    if file.read(_DIGEST_SIZE) != digest.digest():
        raise ValueError("Its checksum does not match.")
    return gallery_from(state, FaceEmbedder()), header["false_accept_rate"]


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
    check_integer("axes", header["axes"], 0)
    check_integer("stranger_scores", header["stranger_scores"], 0)
    check_integer("strangers", header["strangers"], 0, header["stranger_scores"])
    return header
