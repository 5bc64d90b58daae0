"""The built-in metrics. They are plugins like any other: nothing in the core imports them."""

from fontbench.plugins import MetricEntry, hookimpl

STANDARD = ("standard", "all")


@hookimpl
def fontbench_metrics() -> list[MetricEntry]:
    return [
        MetricEntry(
            name="l1",
            label="L1",
            summary="mean absolute error on [0, 1]",
            target="fontbench.metrics.pixels:L1",
            higher_is_better=False,
            groups=STANDARD,
        ),
        MetricEntry(
            name="rmse",
            label="RMSE",
            summary="root mean squared error on [0, 1]",
            target="fontbench.metrics.pixels:Rmse",
            higher_is_better=False,
            groups=STANDARD,
        ),
        MetricEntry(
            name="ssim",
            label="SSIM",
            summary="structural similarity, by scikit-image",
            target="fontbench.metrics.pixels:Ssim",
            higher_is_better=True,
            groups=STANDARD,
        ),
        MetricEntry(
            name="lpips",
            label="LPIPS",
            summary="LPIPS on VGG-16 (a 553 MB download)",
            target="fontbench.metrics.perceptual:LpipsVgg",
            higher_is_better=False,
            groups=STANDARD,
        ),
        MetricEntry(
            name="dino",
            label="DINO",
            summary="cosine distance of DINOv2 patch features (an 88 MB download); tables rank by it",
            target="fontbench.metrics.dino:Dino",
            higher_is_better=False,
            groups=STANDARD,
        ),
        MetricEntry(
            name="stroke_errors",
            label="Stroke errors",
            summary="missing, broken and spurious strokes per glyph, by skeleton matching",
            target="fontbench.metrics.strokes.errors:StrokeErrors",
            higher_is_better=False,
            groups=STANDARD,
        ),
        MetricEntry(
            name="legibility",
            label="Legibility",
            summary="the fraction of glyphs that an OCR model reads correctly",
            target="fontbench.metrics.legibility:Legibility",
            higher_is_better=True,
            groups=STANDARD,
            rates_real_glyphs=True,
        ),
        MetricEntry(
            name="fid",
            label="FID",
            summary="Frechet distance per font, on Inception-v3 (a 96 MB download); in metrics=all",
            target="fontbench.metrics.fid:Fid",
            higher_is_better=False,
        ),
        MetricEntry(
            name="style_accuracy",
            label="Style",
            summary="the fraction of glyphs classified as their own face; in metrics=all",
            target="fontbench.metrics.style_accuracy:StyleAccuracy",
            higher_is_better=True,
            rates_real_glyphs=True,
        ),
        MetricEntry(
            name="lpips_alex",
            label="LPIPS-Alex",
            summary="LPIPS on AlexNet, with weights that torchvision downloads; only by name",
            target="fontbench.metrics.perceptual:LpipsAlex",
            higher_is_better=False,
            groups=(),
        ),
    ]
