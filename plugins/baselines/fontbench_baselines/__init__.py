"""Ten published methods, and the untrained controls that every table includes."""

from fontbench.plugins import GeneratorEntry, hookimpl
from fontbench_baselines import (
    agisnet,
    cffont,
    dgfont,
    dmfont,
    fgtr,
    fontdiffuser,
    funit,
    lffont,
    mxfont,
    vqfont,
)

METHODS = funit, dgfont, cffont, mxfont, lffont, agisnet, fgtr, vqfont, fontdiffuser, dmfont


@hookimpl
def fontbench_generators() -> list[GeneratorEntry]:
    return [
        *(method.ENTRY for method in METHODS),
        GeneratorEntry(
            name="blank",
            summary="control: a blank image",
            target="fontbench_baselines.controls:Blank",
            control=True,
        ),
        GeneratorEntry(
            name="content",
            summary="control: the content glyph, unchanged",
            target="fontbench_baselines.controls:Content",
            control=True,
        ),
        GeneratorEntry(
            name="nearest",
            summary="control: the glyph of the training face that is closest to the references",
            target="fontbench_baselines.controls:Nearest",
            control=True,
            reads_training_faces=True,
        ),
        GeneratorEntry(
            name="median",
            summary="control: the pixel median of the three training faces closest to the references",
            target="fontbench_baselines.controls:Median",
            control=True,
            reads_training_faces=True,
        ),
    ]
