"""The source faces that supply the strokes, each fitted to the references by one smooth warp."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from fontbench.glyphs.store import FaceGlyphs
from fontbench_redraw.registration import (
    chamfer_distance,
    displace_anchors,
    gaussian_kernel,
    register_anchors,
)
from fontbench_redraw.strokes import Strokes, stack_anchors

RANKING_REFERENCE_COUNT = 32  # the ranking of the faces has converged by then
WARP_GRID_SIZE, WARP_FEATURE_COUNT = 4, 29
NO_OVERLAP_DISTANCE = 1.0  # of a face that has none of the references' characters


class SourceFace:
    def __init__(self, face: FaceGlyphs) -> None:
        self.face = face
        self.get_strokes = lru_cache(1024)(lambda character: Strokes.from_glyph(face.read(character)[0]))

    def get_anchors(self, characters: str) -> Tensor:
        return stack_anchors([self.get_strokes(character) for character in characters])


@dataclass(frozen=True)
class FittedSource:
    source: SourceFace
    warp_coefficients: Tensor
    distance: float  # the warp's residual, in canvas widths

    def predict_displacement(self, anchors: Tensor) -> Tensor:
        return _compute_warp_features(anchors) @ self.warp_coefficients


def _compute_warp_features(anchors: Tensor) -> Tensor:
    """A displacement may depend on the position, the glyph's extent and the stroke's orientation."""
    positions = anchors[..., :2]
    squared_offsets = (positions[..., None] - torch.linspace(0, 1, WARP_GRID_SIZE)).square()
    x_basis, y_basis = gaussian_kernel(squared_offsets, 1 / (WARP_GRID_SIZE - 1)).unbind(2)
    std, mean = torch.std_mean(positions, 1, keepdim=True)
    linear = torch.cat([positions - 0.5, torch.full_like(positions[..., :1], 0.3)], 2)
    features = [
        0.3 * (x_basis[..., None] * y_basis[..., None, :]).flatten(2),
        linear * torch.tensor([1, 1, 3.3]),
        0.25 * (positions - mean) / (std + 0.05),
        (mean - 0.5).expand_as(positions),
        linear * anchors[..., 3:4],
        linear * anchors[..., 4:5],
    ]
    return torch.cat(features, 2)


def fit_source(
    source: SourceFace, references: Mapping[str, Strokes], max_references: int | None = None
) -> FittedSource:
    """Ridge regression of the displacements that register `source` to `references`."""
    characters = source.face.filter_available(references)[:max_references]
    if not characters:
        return FittedSource(source, torch.zeros(WARP_FEATURE_COUNT, 2), NO_OVERLAP_DISTANCE)
    anchors = source.get_anchors(characters)
    target = stack_anchors([references[character] for character in characters])
    displacement = register_anchors(anchors, target)
    features, responses = _compute_warp_features(anchors).flatten(0, 1), displacement.flatten(0, 1)
    coefficients = torch.linalg.solve(
        features.T @ features + torch.eye(WARP_FEATURE_COUNT), features.T @ responses
    )
    warp_error = (features @ coefficients - responses).norm(dim=1).mean()
    registration_error = chamfer_distance(displace_anchors(anchors, displacement), target).mean()
    return FittedSource(source, coefficients, float(warp_error + registration_error))


def rank_sources(sources: Sequence[SourceFace], references: Mapping[str, Strokes]) -> list[FittedSource]:
    """In ascending order of distance."""
    fits = (fit_source(source, references, RANKING_REFERENCE_COUNT) for source in sources)
    return sorted(fits, key=lambda fitted: fitted.distance)
