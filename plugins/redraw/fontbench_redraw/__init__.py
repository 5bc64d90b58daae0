"""Redraw: registers source faces' skeletons to the references, then renders them in the references' style."""

from dataclasses import dataclass, field
from pathlib import Path

from fontbench.plugins import GeneratorEntry, hookimpl, require_at_least

WEIGHTS_DIRECTORY = Path(__file__).with_name("pack")


@dataclass
class RedrawConfig:
    width: int = 48
    sources: int = 6  # the number of source faces whose strokes are averaged
    reuse_components: bool = True
    tuning_steps: int = 200  # fine-tuning steps in `adapt`, for 100 references
    # The most channels of the renderer's residual stream at test time; 0 keeps all.
    rank: int = field(default=0, metadata={"neutral": 0})

    def __post_init__(self) -> None:
        require_at_least(self, width=1, sources=1, tuning_steps=0, rank=0)


@hookimpl
def fontbench_generators() -> list[GeneratorEntry]:
    return [
        GeneratorEntry(
            name="redraw",
            summary="Redraw (ours): warps the skeletons of known faces to the references, and renders them",
            target="fontbench_redraw.method:Redraw",
            config=RedrawConfig,
            revision=2,
            narrow={"width": 32},
            size_multiple=16,
            reads_training_faces=True,
            generation_options=("sources", "reuse_components", "tuning_steps", "rank"),
            tuning_option="tuning_steps",
            weights=WEIGHTS_DIRECTORY,
        )
    ]
