"""Predicts a font's stroke positions: the closest source faces, warped, averaged and refined by component."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from fontbench.protocol.components import ComponentTrees
from fontbench_redraw import RedrawConfig
from fontbench_redraw.components import ComponentAttention
from fontbench_redraw.registration import REFINEMENT_RADII, displace_anchors, register_anchors
from fontbench_redraw.sources import SourceFace, fit_source, rank_sources
from fontbench_redraw.strokes import ANCHOR_COUNT, Strokes, stack_anchors
from fontbench_redraw.unfolding import unfold_displacement

INVERSE_DISTANCE_POWER = 8  # of a face's weight in the average


@dataclass(frozen=True)
class FineTuningSet:
    """Source strokes for each reference. A reference that no source has uses its own, undisplaced."""

    strokes: list[Strokes]
    registered_displacement: Tensor  # aligns the strokes with the reference
    leave_one_out_displacement: Tensor  # the prediction without that reference's components


class StrokeLayout:
    def __init__(
        self,
        sources: Sequence[SourceFace],
        references: Mapping[str, Strokes],
        trees: ComponentTrees,
        config: RedrawConfig,
    ) -> None:
        self._ranking, self._averaged_count = rank_sources(sources, references), config.sources
        self._fit_source = cache(lambda rank: fit_source(self._ranking[rank].source, references))
        self._attention: ComponentAttention | None = None

        strokes = dict(references)
        registered, leave_one_out = torch.zeros(2, len(references), ANCHOR_COUNT, 2)
        rows = [index for index, c in enumerate(references) if any(c in source.face for source in sources)]
        if characters := "".join(list(references)[row] for row in rows):
            source_strokes, displacement = self.predict_strokes(characters)
            strokes.update(zip(characters, source_strokes, strict=True))
            anchors = displace_anchors(stack_anchors(source_strokes), displacement)
            residuals = register_anchors(anchors, stack_anchors([references[c] for c in characters]))
            registered[rows], leave_one_out[rows] = displacement + residuals, displacement
            if config.reuse_components:
                self._attention = attention = ComponentAttention(characters, anchors, residuals, trees)
                leave_one_out[rows] += attention.predict_residuals(characters, anchors, leave_one_out=True)
        self.fine_tuning_set = FineTuningSet(list(strokes.values()), registered, leave_one_out)

    def predict_strokes(self, characters: str) -> tuple[list[Strokes], Tensor]:
        """The strokes of the closest face that has each character, and the displacement of their anchors."""
        groups: dict[tuple[int, ...], str] = defaultdict(str)
        for character in characters:
            available = [rank for rank, fitted in enumerate(self._ranking) if character in fitted.source.face]
            groups[tuple(available[: self._averaged_count])] += character
        predictions = {
            character: (self._ranking[ranks[0]].source.get_strokes(character), displacement)
            for ranks, group in groups.items()
            for character, displacement in zip(group, self._average_sources(ranks, group), strict=True)
        }
        strokes = [predictions[character][0] for character in characters]
        displacement = torch.stack([predictions[character][1] for character in characters])
        if self._attention is not None:
            anchors = displace_anchors(stack_anchors(strokes), displacement)
            displacement = displacement + self._attention.predict_residuals(characters, anchors)
        return strokes, unfold_displacement(stack_anchors(strokes), displacement)

    def sample_source_strokes(self, count: int) -> list[Strokes]:
        """Up to `count` varied glyphs of the closest face."""
        source = self._ranking[0].source
        characters = source.face.characters
        return [source.get_strokes(c) for c in characters[:: len(characters) // count + 1]]

    def _average_sources(self, ranks: Sequence[int], characters: str) -> Tensor:
        """The displacement of the first face's anchors to the weighted mean of all the warped faces."""
        fits = [self._fit_source(rank) for rank in ranks]
        anchors = [fitted.source.get_anchors(characters) for fitted in fits]
        displacements = [fitted.predict_displacement(a) for fitted, a in zip(fits, anchors, strict=True)]
        closest, *others = map(displace_anchors, anchors, displacements, strict=True)
        weights = torch.tensor([fitted.distance for fitted in fits]).log().mul(-INVERSE_DISTANCE_POWER)
        mean = displacements[0]
        for weight, other in zip(weights.softmax(0)[1:], others, strict=True):
            mean = mean + weight * register_anchors(closest, other, torch.zeros_like(mean), REFINEMENT_RADII)
        return mean
