"""Vectors that lie close together for texts that mean the same, and the quarter-size form in which they are stored."""

import base64
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Packed = NDArray[np.int8]

DIMENSIONS = 384
# No part of a unit vector of this encoder comes near a half, so a byte holds each.
SCALE = 256


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def pack(vector: Vectors) -> str:
    return base64.b64encode(np.round(unit(vector) * SCALE).clip(-127, 127).astype(np.int8).tobytes()).decode()


def as_bytes(meanings: Iterable[str]) -> Packed:
    return np.frombuffer(b"".join(map(base64.b64decode, meanings)), np.int8).reshape(-1, DIMENSIONS)


def unpack(meanings: Iterable[str]) -> Vectors:
    return unit(as_bytes(meanings).astype(np.float32))
