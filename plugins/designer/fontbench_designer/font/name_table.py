"""A font's name, and the attribution and terms of the faces from which it derives."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from fontTools.misc.timeTools import epoch_diff, timestampNow

from fontbench.errors import UserError
from fontbench.files import compute_digest
from fontbench_datasets.fonts.credits import Credit

MAX_FAMILY_LENGTH = 31  # Windows truncates a longer family name
MAX_COPYRIGHT_LENGTH, MAX_TEXT_LENGTH = 2000, 12_000  # characters; the name table holds 64 KB in all
COMPLETED_SUFFIX = " Completed"


@dataclass(frozen=True)
class NameTableInfo:
    family: str
    credits: Sequence[Credit]
    original: Credit | None = None  # of the font that is completed
    fs_type: int = 0

    def get_postscript_name(self, style: str = "Regular") -> str:
        """Only ASCII is allowed, so any other family gets a hash that keeps the name unique."""
        stem, style = (re.sub("[^A-Za-z0-9]", "", text) for text in (self.family, style))
        if not (self.family.isascii() and stem):
            stem += f"Font{compute_digest(self.family)[:8]}"
        return f"{stem}-{style[:20] or 'Regular'}"

    @property
    def attribution(self) -> str:
        """States how and when the sources were changed, as the Arphic and Apache licences and the GPL ask."""
        date = time.strftime(
            "%Y-%m-%d", time.gmtime(timestampNow() + epoch_diff)
        )  # SOURCE_DATE_EPOCH, if set
        action = f"Modified from {self.original.name} by adding glyphs" if self.original else "Made"
        faces = "; ".join(f"{credit.name} ({credit.licence or 'licence unknown'})" for credit in self.credits)
        sources = f" Generated glyphs are modified from: {faces}." if faces else ""
        return f"{action} with fontbench on {date}.{sources}"

    @property
    def copyright(self) -> str:
        notices = dict.fromkeys(credit.notice for credit in self.credits if credit.notice)
        return " ".join([self.attribution, *notices])[:MAX_COPYRIGHT_LENGTH].strip()

    @property
    def licence(self) -> str:
        terms = dict.fromkeys(credit.terms for credit in self.credits if credit.terms)
        return "\n\n".join([self.attribution, *terms])[:MAX_TEXT_LENGTH].strip()


def select_family_name(
    name: str | None, file_stem: str, credits: Sequence[Credit], original: Credit | None
) -> str:
    """`name`, or by default `file_stem` unless an installed `original` would then be replaced."""
    family = (name or file_stem).strip()[:MAX_FAMILY_LENGTH].strip()
    if (
        name is None
        and original
        and _split_words(family)
        in (
            words := _split_words(original.name),
            [*words, "regular"],
        )
    ):
        family = original.name[: MAX_FAMILY_LENGTH - len(COMPLETED_SUFFIX)].strip() + COMPLETED_SUFFIX
    for credit in [*credits, *filter(None, [original])]:
        for reserved in credit.reserved_names:
            if f" {' '.join(_split_words(reserved))} " in f" {' '.join(_split_words(family))} ":
                raise UserError(
                    f"the licence of {credit.name} reserves the name {reserved!r}, which {family!r} "
                    "contains; choose another with name="
                )
    return family


def _split_words(name: str) -> list[str]:
    """`MyFont-Bold` and `my font bold` have the same words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]", name)]
