"""Recognises single glyphs with the recognition model that ships inside `rapidocr`."""

from importlib.metadata import version
from typing import Any, cast

import numpy as np
from rapidocr import RapidOCR

from fontbench.glyphs.store import Pixels

INPUT_SHAPE = (3, 48, 96)  # the default width of 320 would be mostly padding


class OcrModel:
    def __init__(self, thread_count: int = -1, input_width: int = INPUT_SHAPE[2]) -> None:
        """`thread_count=-1` uses every core, whatever OMP_NUM_THREADS says."""
        parameters = {
            "Rec.rec_img_shape": [*INPUT_SHAPE[:2], input_width],
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        self._engine = cast(Any, RapidOCR(params=parameters))
        self.read(np.full((1, 48, 48), 255, np.uint8))  # the model loads on first use
        self.alphabet = frozenset(self._engine.text_rec.postprocess_op.character)
        options = self._engine.cfg.Rec
        self.model = f"{options.ocr_version.value} {options.model_type.value}, rapidocr {version('rapidocr')}"

    def read(self, glyphs: Pixels) -> list[tuple[str, float]]:
        """The text recognised in each glyph, with the model's confidence."""
        output = self._engine.recognize_txt(list(np.repeat(glyphs[..., None], 3, axis=3)))
        return [(text.strip(), float(score)) for text, score in zip(output.txts, output.scores, strict=True)]
