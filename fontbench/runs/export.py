"""Turns a run into weights that can ship: float16, with their options, training data and model card."""

from dataclasses import replace
from pathlib import Path

import torch

from fontbench.config.schema import GenerationConfig
from fontbench.errors import UserError
from fontbench.files import stage_directory, write_bytes, write_record
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.weights import count_parameters, write_weights
from fontbench.plugins import DataConfig
from fontbench.results.result import WEIGHTS
from fontbench.runs.config_file import write_config
from fontbench.runs.contamination import (
    TRAINING_DATA,
    TrainingHistory,
    describe_training_set,
    read_training_sets,
)
from fontbench.runs.directory import MODEL_CARD, is_exported
from fontbench.runs.loading import load_run
from fontbench.runs.model_card import format_model_card
from fontbench.runtime.device import Hardware


def export_weights(source: str | Path, output_directory: Path) -> None:
    """Replaces `output_directory`. It gets no glyph, and no path of this machine."""
    directory, settings, benchmark = run = load_run(source, {})
    if is_exported(directory):
        raise UserError(f"{source} is exported already; name a run directory with run=")
    settings = replace(settings, generation=GenerationConfig())
    factory = GeneratorFactory.from_settings(settings, benchmark, Hardware.select("cpu", "float32"))
    generator, training = factory.load_generator(directory)
    if training is None:
        raise UserError(f"{settings.model_name} has no trained weights to export")
    tensors = generator.half().state_dict().values()
    if not all(torch.isfinite(tensor).all() for tensor in tensors):
        raise UserError(f"{directory} has weights beyond the range of float16; share its {WEIGHTS} as it is")
    history = TrainingHistory(sets=read_training_sets(directory) or [describe_training_set(benchmark)])
    with stage_directory(output_directory) as staged:
        write_weights(staged / WEIGHTS, generator, training)
        write_config(staged, replace(settings, data=DataConfig(settings.data.size), init=None))
        write_record(staged / TRAINING_DATA, history)
        card = format_model_card(run, history, training, count_parameters(generator), staged / WEIGHTS)
        write_bytes(staged / MODEL_CARD, card.encode())
