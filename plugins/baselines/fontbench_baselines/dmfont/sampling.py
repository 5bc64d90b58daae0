"""DM-Font's training samples. The first target is sampled first, since rejection sampling may never end."""

import numpy as np

from fontbench.methods import Style, TrainingData
from fontbench.methods.training_data import Glyph
from fontbench_baselines.dmfont.slots import split_syllables


class Sampler:
    def __init__(self, data: TrainingData) -> None:
        self._data = data
        self._characters = [face.characters for face in data.faces]
        self._components = [split_syllables(characters).astype(np.uint8) for characters in self._characters]

    def sample_episode(self, style: Style, target_count: int) -> tuple[list[Glyph], list[Glyph]]:
        """One reference for each slot, and targets that consist of the references' components.

        Targets repeat if the face has too few such syllables. A target is a reference only if no other
        syllable has one of its components.
        """
        random, components = self._data.random, self._components[style.face]
        first_target = random.integers(len(components))
        matches = components == components[first_target]
        matches[first_target] = matches.sum(0) == 1
        references = [random.choice(np.flatnonzero(slot_matches)) for slot_matches in matches.T]
        is_candidate = np.isin(components, components[references]).all(1)
        is_candidate[[first_target, *references]] = False
        targets = np.resize([first_target, *random.permutation(np.flatnonzero(is_candidate))], target_count)
        characters = self._characters[style.face]
        return [(style, characters[i]) for i in references], [(style, characters[i]) for i in targets]
