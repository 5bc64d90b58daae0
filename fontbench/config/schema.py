"""The options that every method shares. docs/commands.md explains each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

GROUPS = ("preset", "model", "data", "recipe")
DERIVED_KEYS = (
    *("model_name", "model_revision", "data_name", "changes", "recipe.name", "recipe.revision"),
    *("init_label", "init_digest"),
)


@dataclass
class RecipeConfig:
    """The defaults are the short recipe. None leaves the choice to the method."""

    name: str = "short"
    revision: int = 2  # raise it whenever the same options would train other weights
    narrow: bool = True
    content: str | None = "centre_line"
    warm_up: float = 0.2
    aligned: float = 0.25
    made_up: float = 0.5
    pixel: float = 1.0
    perceptual: float = 1.5
    perceptual_fraction: float = field(default=0.5, metadata={"neutral": 1.0})  # of a batch
    adversarial: float = 0.03
    adversarial_start: float = 0.8
    side_share: float = 0.25
    pretrained: bool = True
    optimiser: str = field(default="muon", metadata={"neutral": "adam"})
    schedule: str = "linear"  # of the learning rate, and of the phases
    rate: float | None = 2e-3
    average_decay: float | None = 0.98


RECIPES = {
    "short": RecipeConfig(),
    "published": RecipeConfig(
        name="published",
        narrow=False,
        content=None,
        warm_up=0,
        aligned=0,
        made_up=0,
        pixel=0,
        perceptual=0,
        perceptual_fraction=1,
        adversarial=1,
        adversarial_start=0,
        side_share=1,
        optimiser="published",
        schedule="published",
        rate=None,
        average_decay=None,
    ),
}


@dataclass
class TrainerConfig:
    images: int | None = None
    batch: int | None = None
    accumulate: int = 1  # micro-batches that a batch is split into, to save memory
    precision: str = "auto"
    device: str = "auto"
    devices: int = 1
    compile: bool | None = None  # None: on a CPU with a compiler, if the job amortises it
    cuda_graph: bool = False
    checkpoint_seconds: float = 60
    previews: int = 4


@dataclass
class GenerationConfig:
    """Options that every method shares, and that training never reads."""

    seed: int = 0  # of a stochastic generator's noise
    tuning_steps: int | None = None  # of test-time tuning on the references; None leaves it to the method
    tuning_rate: float = 3e-4  # Adam's peak learning rate in the shared tuning


@dataclass
class SlurmConfig:
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    minutes: int = 240
    cpus: int = 8  # for each device
    memory_gb: int = 32
    at_once: int = 64
    executor: str = "slurm"  # "local" runs the same jobs on this machine


@dataclass
class Settings:
    """One experiment. `model`, `data` and each of `metric` hold the config of a plugin."""

    preset: str = ""
    model_name: str = ""
    model_revision: int = 1
    data_name: str = ""
    model: Any = None
    data: Any = None
    recipe: Any = None
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    generation: GenerationConfig = field(default_factory=GenerationConfig)
    init: str | None = None  # the weights that training starts from: a shipped name or an absolute path
    init_label: str = ""  # names them in results, without a path
    init_digest: str = ""
    launcher: str = "local"
    slurm: SlurmConfig = field(default_factory=SlurmConfig)
    seed: int = 0
    scored: int | None = None
    references: int | None = None
    faces: str = "test"
    metrics: str = "standard"
    metric: dict[str, Any] = field(default_factory=dict)
    results: Path = Path("runs")
    changes: list[str] = field(default_factory=list)  # how training differs from the preset; labels the row
