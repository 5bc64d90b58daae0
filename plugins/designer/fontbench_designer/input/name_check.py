"""Finds images that show another character than their file name states."""

from collections.abc import Mapping

import cv2
import numpy as np

from fontbench.glyphs.ocr import OcrModel
from fontbench.glyphs.store import Pixels
from fontbench_designer.font.metrics import is_full_width_letter

OCR_SIZE, MIN_CONFIDENCE = 128, 0.8
# Without context, the OCR model cannot tell the characters of one group apart. Each maps to the first.
_LOOKALIKES = "十+ 一-—_ー 二=ニ 口□ロ囗 丁T 工エ 力カ 夕タ 卜ト 日曰 土士 o0 l1i g9q z2 s5 b6"
_CANONICAL = {character: group[0] for group in _LOOKALIKES.split() for character in group}


def find_misnamed_glyphs(glyphs: Mapping[str, Pixels]) -> dict[str, str]:
    """Maps each name to the character that an OCR model confidently reads in its place."""
    if not (characters := [character for character in glyphs if character.isalnum()]):
        return {}
    ocr, misnamed = OcrModel(), {}
    images = [cv2.resize(glyphs[c], (OCR_SIZE, OCR_SIZE), interpolation=cv2.INTER_AREA) for c in characters]
    for character, (text, confidence) in zip(characters, ocr.read(np.stack(images)), strict=True):
        if len(text) != 1 or confidence < MIN_CONFIDENCE or character not in ocr.alphabet:
            continue
        if is_full_width_letter(character):
            expected, actual = (_CANONICAL.get(c, c) for c in (character, text))
            is_comparable = is_full_width_letter(actual)
        else:
            expected, actual = (_CANONICAL.get(c.lower(), c.lower()) for c in (character, text))
            is_comparable = (character + text).isascii() and text.isalnum()
        if is_comparable and actual != expected:
            misnamed[character] = actual if is_full_width_letter(actual) else text
    return misnamed
