"""What a method implements, and what it is given."""

from fontbench.methods.context import Context, References
from fontbench.methods.generator import Generator, Lookup, Phase, Schedule, TrainableGenerator
from fontbench.methods.step import Step
from fontbench.methods.training_data import Style, TrainingData

__all__ = [
    "Context",
    "Generator",
    "Lookup",
    "Phase",
    "References",
    "Schedule",
    "Step",
    "Style",
    "TrainableGenerator",
    "TrainingData",
]
