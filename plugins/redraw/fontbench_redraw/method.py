"""Redraw as a generator. The layout is fitted to each font; the renderer and style encoder are trained."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Adam, Optimizer

from fontbench.glyphs.store import Pixels
from fontbench.glyphs.tensors import to_pixels, to_tensor
from fontbench.methods import Context, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.vgg import RELU2_2, RELU3_3, VggFeatures, get_vgg_features, perceptual_loss
from fontbench_redraw import RedrawConfig
from fontbench_redraw.compression import prune_renderer, reduce_rank
from fontbench_redraw.fine_tuning import PERCEPTUAL_WEIGHT, fine_tune
from fontbench_redraw.layout import StrokeLayout
from fontbench_redraw.networks import StrokeRenderer, StyleEncoder
from fontbench_redraw.registration import (
    chamfer_distance,
    disable_cpu_autocast,
    displace_anchors,
    register_anchors,
)
from fontbench_redraw.repair import repair_glyph
from fontbench_redraw.sources import SourceFace
from fontbench_redraw.strokes import Strokes, rasterize_strokes, stack_anchors, warp_strokes

STYLE_REFERENCE_COUNT = 3
PRUNING_GLYPH_COUNT = 8  # source glyphs, and as many references, on which unused channels are found
MAX_CHAMFER_DISTANCE = 0.04  # beyond it, the source is taken to be a variant form of the character
CROP_SIZE = 64  # the perceptual loss is expensive, so it sees a random crop of a larger glyph


@dataclass(frozen=True)
class StyleState:
    layout: StrokeLayout
    renderer: StrokeRenderer
    style_code: Tensor


@dataclass(frozen=True)
class Batch:
    skeletons: Tensor
    references: Tensor
    targets: Tensor
    crop: tuple[slice, ...]


def _rasterize_registered(
    sources: Mapping[int, Strokes], targets: Sequence[Strokes], size: int
) -> dict[int, Pixels]:
    """Each source, registered to the target at its index. Omits those beyond `MAX_CHAMFER_DISTANCE`."""
    with disable_cpu_autocast():
        anchors = stack_anchors(list(sources.values()))
        target_anchors = stack_anchors([targets[index] for index in sources])
        displacement = register_anchors(anchors, target_anchors)
        distances = chamfer_distance(displace_anchors(anchors, displacement), target_anchors)
        is_registered = distances < MAX_CHAMFER_DISTANCE
        if not (indices := list(compress(sources, is_registered))):
            return {}
        warped = warp_strokes([sources[index] for index in indices], displacement[is_registered])
        return dict(zip(indices, rasterize_strokes(warped, size), strict=True))


class Redraw(TrainableGenerator[StyleState, Batch]):
    schedule = Schedule(images=500_000, batch=16, average_decay=0.995)

    def __init__(self, config: RedrawConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config = config
        # These attribute names are state-dict keys of the bundled weights.
        self.style, self.inker = StyleEncoder(), StrokeRenderer(config.width)
        self._sources = [SourceFace(face) for face in (*context.training_faces, context.content.glyphs)]
        if context.pretrained_losses:
            self.pretrained = VggFeatures.pretrained

    def _get_vgg(self) -> VggFeatures | None:
        return (
            get_vgg_features((RELU2_2, RELU3_3), self.context.device)
            if self.context.pretrained_losses
            else None
        )

    def adapt(self, references: References) -> StyleState:
        return self.tune_renderer(self.fit_style(references), references, lambda _: None)

    def fit_style(self, references: References) -> StyleState:
        """The first stage of `adapt`. It is quick, and its state can already generate."""
        images = references.images
        strokes = dict(zip(references.characters, map(Strokes.from_glyph, to_pixels(images)), strict=True))
        with disable_cpu_autocast():
            layout = StrokeLayout(self._sources, strokes, self.context.trees, self.config)
        style_code = self.style(images).mean(0, keepdim=True)
        sample = [*layout.sample_source_strokes(PRUNING_GLYPH_COUNT), *strokes.values()]
        skeletons = self._to_input(sample[: 2 * PRUNING_GLYPH_COUNT])
        renderer = prune_renderer(self.inker, skeletons, style_code)
        if self.config.rank:
            renderer = reduce_rank(renderer, skeletons[::2], style_code, self.config.rank)
        return StyleState(layout, renderer, style_code)

    def tune_renderer(
        self, state: StyleState, references: References, on_progress: Callable[[float], None]
    ) -> StyleState:
        """The second stage of `adapt`. `on_progress` gets the fraction of the steps that is finished."""
        renderer = fine_tune(
            state.renderer,
            state.style_code,
            state.layout.fine_tuning_set,
            references.images,
            self.config.tuning_steps,
            self._get_vgg(),
            on_progress,
        )
        return replace(state, renderer=renderer)

    def generate(self, state: StyleState, characters: str) -> Tensor:
        with disable_cpu_autocast():
            strokes = warp_strokes(*state.layout.predict_strokes(characters))
        images = state.renderer(self._to_input(strokes), state.style_code)
        if images.isnan().any():  # the caller reports it; quantisation would hide it
            return images
        glyphs = np.stack(list(map(repair_glyph, to_pixels(images), strokes, strict=True)))
        return to_tensor(glyphs, self.context.device)

    def _to_input(self, strokes: Sequence[Strokes]) -> Tensor:
        return to_tensor(rasterize_strokes(strokes, self.context.size), self.context.device)

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self._training_sources = [SourceFace(face) for face in data.faces]
        return {"generator": Adam(self.parameters(), 1e-3, betas=(0.9, 0.99))}

    def rate_scale(self, progress: float) -> float:
        return 1 - progress

    def sample(self, data: TrainingData, step: Step) -> Batch:
        """Each target's input is another face's skeleton registered to it, as in inference."""
        samples, size = data.draw_targets(step.batch), self.context.size
        targets = data.glyphs(samples)
        target_strokes = [Strokes.from_glyph(glyph) for glyph in to_pixels(targets)]
        sources = [self._training_sources[data.draw_sources(sample, 1)[0].face] for sample in samples]
        source_strokes = {
            index: sources[index].get_strokes(character)
            for index, (style, character) in enumerate(samples)
            if not style.aligned
        }
        registered = _rasterize_registered(source_strokes, target_strokes, size) if source_strokes else {}
        skeletons = [
            registered[index] if index in registered else strokes.rasterize(size)
            for index, strokes in enumerate(target_strokes)
        ]
        references = data.glyphs(data.draw_references(samples, STYLE_REFERENCE_COUNT))
        crop_origin = data.random.integers(max(0, size - CROP_SIZE) + 1, size=2)
        crop = slice(None), slice(None), *(slice(start, start + CROP_SIZE) for start in crop_origin)
        return Batch(to_tensor(np.stack(skeletons), self.context.device), references, targets, crop)

    def train_step(self, batch: Batch, step: Step) -> None:
        style_codes = self.style(batch.references).unflatten(0, (-1, STYLE_REFERENCE_COUNT)).mean(1)
        glyphs = self.inker(batch.skeletons, style_codes)
        crops = glyphs[batch.crop], batch.targets[batch.crop]
        if step.paired:
            losses = {"paired": step.paired_loss(*crops)}
            if self.context.size > CROP_SIZE:
                losses["whole"] = step.pixel_loss(glyphs, batch.targets)
        else:
            with torch.autocast(glyphs.device.type, enabled=False):
                losses = {"pixel": F.binary_cross_entropy(glyphs.nan_to_num(), batch.targets)}
            if vgg := self._get_vgg():
                losses["perceptual"] = PERCEPTUAL_WEIGHT * perceptual_loss(vgg, *crops)
        step.update("generator", losses, clip=1)
