"""LF-Font's episodes. Targets are sampled first, since rejection sampling stalls on small character sets."""

from collections.abc import Sequence
from dataclasses import dataclass

from fontbench.methods import Style, TrainingData
from fontbench.methods.training_data import Glyph
from fontbench_baselines.common.primitives import Primitives

MIN_REFERENCE_COUNT, TARGETS_PER_FONT = 3, 4


@dataclass(frozen=True)
class Episode:
    references: list[Glyph]
    targets: list[Glyph]


class Sampler:
    def __init__(self, data: TrainingData, primitives: Primitives) -> None:
        self.data = data
        self.components = {character: frozenset(primitives(character)) for character in data.characters}

    def _sample_characters(self, candidates: Sequence[str], count: int = 1) -> list[str]:
        return [candidates[index] for index in self.data.random.permutation(len(candidates))[:count].tolist()]

    def _sample_covering_characters(self, style: Style, target: str) -> list[str]:
        """At least three characters of the face that contain all of the target's components."""
        other_characters = self.data.faces[style.face].characters.replace(target, "")
        uncovered, selected = self.components[target], []
        while uncovered:
            candidates = [c for c in other_characters if min(uncovered) in self.components[c]] or [target]
            selected += self._sample_characters(candidates)
            uncovered -= self.components[selected[-1]]
        return list(
            dict.fromkeys(
                selected
                + self._sample_characters(other_characters, max(0, MIN_REFERENCE_COUNT - len(selected)))
            )
        )

    def _find_covered_characters(
        self, reference_characters: Sequence[str], style: Style, excluded: str
    ) -> list[str]:
        covered = frozenset().union(*(self.components[character] for character in reference_characters))
        characters = self.data.faces[style.face].characters
        return [
            c
            for c in characters
            if self.components[c] <= covered and c not in reference_characters and c != excluded
        ]

    def sample_within_fonts(self, count: int) -> Episode:
        """Phase 1: each target's components all occur in references of its own font."""
        episode = Episode([], [])
        while (remaining_count := count - len(episode.targets)) > 0:
            ((style, first_target),) = self.data.draw_targets(1)
            reference_characters = self._sample_covering_characters(style, first_target)
            extra_targets = self._sample_characters(
                self._find_covered_characters(reference_characters, style, first_target),
                min(remaining_count, TARGETS_PER_FONT) - 1,
            )
            episode.references.extend((style, character) for character in reference_characters)
            episode.targets.extend((style, character) for character in (first_target, *extra_targets))
        return episode

    def sample_across_fonts(self, count: int) -> Episode:
        """Phase 2: a few characters, each in three fonts. Other fonts may supply a target's components."""
        data, episode = self.data, Episode([], [])
        while (remaining_count := count - len(episode.targets)) > 0:
            ((style, first_target),) = data.draw_targets(1)
            reference_characters, references = self._sample_covering_characters(style, first_target), []
            for character in reference_characters:
                sources = data.draw_sources((style, character), MIN_REFERENCE_COUNT)
                styles = [
                    style,
                    *data.draw_styles(MIN_REFERENCE_COUNT - 1, [source.face for source in sources]),
                ]
                references += [(reference_style, character) for reference_style in styles]
            # New characters alternate with the references themselves, which are targets too.
            targets: list[Glyph] = []
            for index in data.random.permutation(len(references)):
                reference_style, character = references[index]
                new_characters = self._sample_characters(
                    self._find_covered_characters(reference_characters, reference_style, "")
                )
                targets += [(reference_style, c) for c in (*new_characters, character)]
            episode.references.extend(references)
            episode.targets.extend(targets[:remaining_count])
        return episode
