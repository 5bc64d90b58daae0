"""Finds faces that are the same design, by their pixels, so that a split can keep them together."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from fontTools.unicodedata import script
from numpy.typing import NDArray

from fontbench.glyphs.fingerprint import SIGNATURE_SIZE, compute_signature
from fontbench.glyphs.store import FaceGlyphs
from fontbench.protocol.definition import sort_by_hash

PROBE_COUNT, MIN_SHARED_PROBES = 64, 4
# Simpler glyphs correlate better between unrelated designs. Each value lies just above the closest
# unrelated pair that benchmarks/similarity.py finds. The keys are ISO 15924 codes.
SCRIPT_THRESHOLDS = {"Hani": 0.86, "Hang": 0.93}
ALPHABET_THRESHOLD = 0.94


def find_similar_pairs(faces: Sequence[FaceGlyphs], threshold: float | None) -> NDArray[np.bool_]:
    """Without `threshold`, each pair's threshold is the mean of those of its probes' scripts."""
    similarities, script_thresholds = compute_similarities(faces)
    return similarities >= (script_thresholds if threshold is None else threshold) - 1e-5


def compute_similarities(faces: Sequence[FaceGlyphs]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For each pair of faces, the mean correlation and the mean threshold of the probes that both have."""
    face_counts = Counter(character for face in faces for character in face.characters)
    probes = sorted(sort_by_hash(face_counts, "probes"), key=lambda character: -face_counts[character])[
        :PROBE_COUNT
    ]
    totals, threshold_totals, shared_counts = np.zeros((3, len(faces), len(faces)), np.float32)
    for character in probes:
        signatures = np.zeros((len(faces), SIGNATURE_SIZE * SIGNATURE_SIZE), np.float32)
        for row, face in enumerate(faces):
            if character in face:
                signatures[row] = compute_signature(face.read(character)[0])
        present = signatures.any(1)
        is_shared = np.outer(present, present)
        totals += signatures @ signatures.T
        threshold_totals[is_shared] += SCRIPT_THRESHOLDS.get(script(character), ALPHABET_THRESHOLD)
        shared_counts += is_shared
    is_comparable = shared_counts >= max(1, min(MIN_SHARED_PROBES, len(probes)))
    divisors = np.maximum(shared_counts, 1)
    return np.where(is_comparable, totals / divisors, 0), np.where(
        is_comparable, threshold_totals / divisors, 1
    )
