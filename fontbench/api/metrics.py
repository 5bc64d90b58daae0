"""`fontbench.compute_metrics`."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fontbench.errors import UserError, format_truncated_list

if TYPE_CHECKING:
    import pandas as pd

    from fontbench.api.images import GlyphImages, Images
    from fontbench.plugins import MetricEntry

log = logging.getLogger(__name__)
UNKNOWN_CHARACTER = "\N{REPLACEMENT CHARACTER}"


def compute_metrics(
    generated: Images,
    truth: Images,
    metrics: str | Sequence[str] = ("l1", "rmse", "ssim"),
    *,
    characters: str | None = None,
    size: int | None = None,
    background: str | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Scores pairs of images as the benchmark does. Returns a row per pair and a column per metric.

    Images that have characters are paired by them, and others by position. Both are resized to `size`, by
    default the truth's. A metric of a whole font, such as FID, repeats its value in every row.
    """
    import pandas as pd

    from fontbench.api.images import is_single_image, read_images
    from fontbench.glyphs.store import SIZES
    from fontbench.protocol.benchmark import Task
    from fontbench.runtime.device import Hardware
    from fontbench.scoring.evaluator import MetricRunner
    from fontbench.scoring.metric import FontMetric

    entries = _select_entries(metrics)
    is_single = is_single_image(generated) or is_single_image(truth)
    outputs, targets = _pair_images(
        read_images(generated, "generated", background, is_single=is_single),
        read_images(truth, "truth", background, is_single=is_single),
    )
    labels, count = characters or outputs.characters or targets.characters, len(targets.images)
    if labels and len(labels) != count:
        raise UserError(f"characters has {len(labels):,} characters, for {count:,} images")
    if size is not None and size not in SIZES:
        raise UserError(f"size={size} is out of range; it must be from {SIZES[0]} to {SIZES[-1]}")
    size = size or min(max(max(image.size) for image in targets.images), SIZES[-1])
    task, hardware = Task("", "UFSC", labels or UNKNOWN_CHARACTER * count), Hardware.select(device)
    table = pd.DataFrame(index=pd.Index(list(labels), name="character") if labels else range(count))
    for entry in entries:
        metric_size = max(size, entry.load().smallest_size)
        runner = MetricRunner.load(entry, entry.config(), metric_size, hardware.device)
        output_pixels, target_pixels = outputs.to_pixels(metric_size), targets.to_pixels(metric_size)
        if isinstance(runner.metric, FontMetric):
            features = runner.compute_scores(task, target_pixels, [output_pixels, target_pixels])
            table[entry.name] = runner.metric.compare(*features)
        else:
            table[entry.name] = runner.compute_scores(task, target_pixels, [output_pixels])[0]
        if table[entry.name].isna().all():
            reason = runner.metric.explain_unscored(labels) if labels else "it may need characters="
            log.warning("%s has no values: %s", entry.name, reason)
    return table


def _select_entries(metrics: str | Sequence[str]) -> list[MetricEntry]:
    """In the order of `metrics`, which may name groups."""
    from fontbench.config.checks import select_metrics
    from fontbench.config.overrides import parse_list
    from fontbench.config.schema import Settings
    from fontbench.scoring.metric import Metric

    entries = {}
    for name in parse_list(metrics) if isinstance(metrics, str) else metrics:
        for entry in select_metrics(Settings(metrics=name)):
            if entry.load().prepare is Metric.prepare:
                entries[entry.name] = entry
            elif entry.name == name:
                raise UserError(f"{name} needs the references of a data set's faces; use `fontbench score`")
    return list(entries.values())


def _pair_images(outputs: GlyphImages, targets: GlyphImages) -> tuple[GlyphImages, GlyphImages]:
    from fontbench.api.images import GlyphImages

    if outputs.characters and targets.characters:
        by_character = dict(zip(targets.characters, targets.images, strict=True))
        if missing := [character for character in outputs.characters if character not in by_character]:
            raise UserError(f"truth lacks these characters of generated: {format_truncated_list(missing)}")
        return outputs, GlyphImages([by_character[c] for c in outputs.characters], outputs.characters)
    if len(outputs.images) != len(targets.images):
        raise UserError(
            f"generated has {len(outputs.images):,} images, and truth has {len(targets.images):,}"
        )
    return outputs, targets
