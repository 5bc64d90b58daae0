"""What a metric implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fontbench.methods import References

type Values = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Case:
    """Some characters of one face. Images are on the CPU, and hold 8-bit values divided by 255."""

    face: str
    characters: str
    truth: Tensor


class Metric(ABC):
    """Scores each glyph. Load weights in `__init__`, so that a failure comes before any training."""

    smallest_size = 1
    settings: Mapping[str, str] = {}  # recorded with every score: `weights`, and whatever else affects it

    def __init__(self, config: Any, device: torch.device) -> None:
        self.device = device

    def prepare(self, references: Mapping[str, References]) -> None:  # noqa: B027
        """Called before scoring, with the references of every face that will be scored."""

    @abstractmethod
    def score(self, generated: Tensor, case: Case) -> Values:
        """One value per glyph; NaN for a glyph that this metric cannot score."""

    def score_all(self, predictions: Sequence[Tensor], case: Case) -> list[Values]:
        """Several methods' glyphs for one case. Override it to share work between them."""
        return [self.score(generated, case) for generated in predictions]

    def explain_unscored(self, characters: str) -> str:
        """Why `score` gave NaN for these characters. Tables show it."""
        return "the metric gave no value"


class SharedTruthMetric(Metric):
    """Analyses the ground truth once for all predictions, in `score_all`."""

    def score(self, generated: Tensor, case: Case) -> Values:
        return self.score_all([generated], case)[0]

    @abstractmethod
    def score_all(self, predictions: Sequence[Tensor], case: Case) -> list[Values]: ...


class FontMetric(Metric):
    """Scores a whole font: `score` returns a row of features per glyph, and `compare` aggregates them."""

    @abstractmethod
    def compare(self, generated: Values, real: Values) -> float: ...
