"""The two interfaces that a method can implement."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer

from fontbench.methods.context import Context, References
from fontbench.methods.step import Step
from fontbench.methods.training_data import TrainingData


@dataclass(frozen=True)
class Lookup:
    """The references that a method reads for one glyph, and where it looks in them."""

    references: str
    attention: Tensor | None = None  # [rows, columns] of the content, then [references, rows, columns]


class Generator[State](nn.Module, ABC):
    """Generates a font in two stages. Images are [glyphs, 1, size, size] floats in [0, 1], black on white."""

    shots: int | None = None  # the references that it reads for one glyph; None means all of them

    def __init__(self, config: Any, context: Context) -> None:
        super().__init__()
        self.context = context

    @abstractmethod
    def adapt(self, references: References) -> State:
        """Encode one font's references, once. Gradients are off; turn them on with `torch.enable_grad()`."""

    @abstractmethod
    def generate(self, state: State, characters: str) -> Tensor:
        """Generate each character in the font that `state` describes."""

    def lookup(self, state: State, character: str) -> Lookup | None:
        """For `fontbench explain`, if the method maps characters to references."""
        return None

    def feature_maps(self, content: Tensor, references: Tensor) -> Mapping[str, Sequence[Tensor]]:
        """For `fontbench explain`: each encoder's maps of these images, finest first."""
        return {}


@dataclass(frozen=True)
class Phase:
    name: str
    weight: float = 1.0  # its part of the budget, relative to the other phases
    short_weight: float | None = None  # under the linear schedule, whose learning rate ends at 0


@dataclass(frozen=True)
class Schedule:
    """The method's published schedule. A preset or recipe may replace its numbers."""

    images: int
    batch: int
    average_decay: float  # of the EMA that is saved and scored; 0 keeps the last weights
    phases: tuple[Phase, ...] = (Phase("main"),)
    is_step_based: bool = False  # a shorter run follows the start of `rate_scale`, instead of compressing it


class TrainableGenerator[State, Batch](Generator[State]):
    """Owns its networks, optimisers, sampling and step; the trainer owns the loop around them.

    Networks made in `__init__` are in the EMA, saved and counted as the method's parameters. Those made
    in `start_training`, such as discriminators, live only in checkpoints. Whatever must survive a
    resume belongs in a parameter or a buffer.
    """

    schedule: Schedule
    # Whether `train_step` can be a CUDA graph: batches of fixed shapes, and no transfer to or from the host.
    capturable = False

    @abstractmethod
    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        """Make what only training needs, and return the published optimisers by name."""

    def begin_phase(self, data: TrainingData, step: Step) -> None:
        """Called once, before the first step of each phase."""

    def rate_scale(self, progress: float) -> float:
        """The published learning-rate multiplier, for progress from 0 to 1."""
        return 1.0

    @abstractmethod
    def sample(self, data: TrainingData, step: Step) -> Batch:
        """Sample a batch with `step.batch` targets, taking all randomness from `data.random`."""

    @abstractmethod
    def train_step(self, batch: Batch, step: Step) -> None:
        """Compute losses and hand them to `step.update`."""

    def compute_tuning_loss(
        self, references: References, targets: References, paired_loss: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        """The loss of `generation.tuning_steps`, for a few references as targets and others as the style.

        A method whose `generate` is iterative or not differentiable returns its training loss instead.
        """
        return paired_loss(self.generate(self.adapt(references), targets.characters), targets.images)
