"""Legibility: whether an external OCR model reads a glyph as its own character."""

import numpy as np
import torch
from fontTools.unicodedata import script, script_name
from torch import Tensor

from fontbench.glyphs.ocr import INPUT_SHAPE, OcrModel
from fontbench.glyphs.tensors import to_pixels
from fontbench.metrics.image_cache import ImageCache
from fontbench.scoring.metric import Case, Metric, Values


class Legibility(Metric):
    def __init__(self, config: object, device: torch.device) -> None:
        super().__init__(config, device)
        ocr_model = OcrModel(torch.get_num_threads())  # surplus threads would busy-wait
        self._alphabet = ocr_model.alphabet
        self._recognize = ImageCache(lambda images: ocr_model.read(to_pixels(images)))
        self.settings = {"weights": ocr_model.model, "line": f"{INPUT_SHAPE[1]}x{INPUT_SHAPE[2]}"}

    def score(self, generated: Tensor, case: Case) -> Values:
        scores = np.full(len(generated), np.nan)
        rows = [row for row, character in enumerate(case.characters) if character in self._alphabet]
        for row, (text, _) in zip(rows, self._recognize(generated[rows]), strict=True):
            scores[row] = text == case.characters[row]
        return scores

    def explain_unscored(self, characters: str) -> str:
        scripts = " and ".join(sorted({script_name(script(character)) for character in characters}))
        return f"the OCR model cannot read these {scripts} characters"
