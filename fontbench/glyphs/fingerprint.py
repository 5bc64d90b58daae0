"""Locality-sensitive hashes of glyphs. They recognise a design at any size, and cannot be turned into it."""

import hashlib
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fontbench.glyphs.store import Pixels

SIGNATURE_SIZE, BIT_COUNT, MIN_SHARED_CHARACTERS = 32, 256, 3

type Fingerprint = Mapping[str, bytes]  # by character


def compute_signature(glyph: Pixels) -> NDArray[np.float32]:
    """The bounding box resized to a square, as a unit vector: invariant to scale and translation."""
    ink = Image.fromarray(255 - glyph)
    box = Image.fromarray(glyph < (int(glyph.min()) + int(glyph.max())) / 2).getbbox()
    values = np.asarray(
        ink.resize((SIGNATURE_SIZE, SIGNATURE_SIZE), Image.Resampling.BILINEAR, box), np.float32
    ).ravel()
    values = values - values.mean()
    return values / max(float(np.linalg.norm(values)), 1e-6)


@cache
def _get_hyperplanes() -> NDArray[np.float32]:
    """From a hash function, because stored fingerprints must outlive NumPy's random streams."""
    bits = np.unpackbits(_to_array(hashlib.shake_128(b"glyph").digest(BIT_COUNT * SIGNATURE_SIZE**2 // 8)))
    return bits.reshape(BIT_COUNT, -1).astype(np.float32) - 0.5


def _to_array(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def hash_glyph(glyph: Pixels) -> bytes:
    """SimHash (Charikar 2002): two hashes differ in a fraction of bits that is their angle over pi."""
    return np.packbits(_get_hyperplanes() @ compute_signature(glyph) > 0).tobytes()


def estimate_similarity(first: Fingerprint, second: Fingerprint) -> float:
    """The correlation of two faces' signatures; 0 if they share too few characters."""
    if len(shared := first.keys() & second.keys()) < MIN_SHARED_CHARACTERS:
        return 0
    distance = sum((int.from_bytes(first[c]) ^ int.from_bytes(second[c])).bit_count() for c in shared)
    return float(np.cos(np.pi * distance / (BIT_COUNT * len(shared))))
