"""The attribution and licence of a face, and the rule for which licences one font can combine."""

import re
from collections.abc import Sequence

import msgspec

from fontbench_datasets.fonts.font_file import FontFile

COPYRIGHT_NAME_ID, LICENCE_NAME_ID, LICENCE_URL_NAME_ID = 0, 13, 14
UNKNOWN_LICENCE = "its own licence"
OFL, ARPHIC = "OFL-1.1", "Arphic-1999"
# The first group with a match identifies a text. OFL and Arphic come first because a derived font also quotes
# the permissive licence of its source. GPL comes last because it is often offered beside a permissive one.
_LICENCE_PATTERNS = (
    {OFL: r"open\s*font\s*licen[sc]e|\bOFL\b", ARPHIC: r"arphic\s+public\s+licen[sc]e|arphic-1999"},
    {"Apache-2.0": r"\bapache\b", "MIT": r"\bMIT\b"},
    {
        "GPL": r"general\s+public\s+licen[sc]e|\bGPL",
        "IPA-1.0": r"IPA\s+font\s+licen[sc]e|\bIPA-1",
        "CC-BY-SA": r"by-sa\b|share-?alike",
    },
)
_PERMISSIVE_LICENCES = frozenset(_LICENCE_PATTERNS[1])
_RESERVED_NAMES = re.compile(r"with\s+Reserved\s+Font\s+Names?:?\s+([^.\n]+)", re.IGNORECASE)


class Credit(msgspec.Struct, kw_only=True, frozen=True):
    """The attribution of a face from which a font derives."""

    name: str
    licence: str
    notice: str = ""
    terms: str = ""

    @property
    def reserved_names(self) -> list[str]:
        """The names that the OFL forbids a derived font to use."""
        clauses = _RESERVED_NAMES.findall(f"{self.notice}\n{self.terms}")
        names = (name for clause in clauses for name in re.split(r"""["'“”‘’<>,]|\band\b""", clause))
        return [name.strip() for name in names if any(map(str.isalnum, name))]


def read_credit(file: FontFile) -> Credit:
    """Call it inside `translate_font_errors`."""
    table = file.tables.get("name")
    notice, terms, url = (
        (table.getDebugName(name_id) or "") if table else ""
        for name_id in (COPYRIGHT_NAME_ID, LICENCE_NAME_ID, LICENCE_URL_NAME_ID)
    )
    licence = " OR ".join(_identify_licences(f"{notice}\n{terms}\n{url}")) or UNKNOWN_LICENCE
    return Credit(name=file.family or file.source.path.stem, licence=licence, notice=notice, terms=terms)


def get_fs_type(file: FontFile) -> int:
    """The embedding permissions. Call it inside `translate_font_errors`."""
    return file.tables["OS/2"].fsType if "OS/2" in file.tables else 0


def _identify_licences(text: str) -> list[str]:
    for patterns in _LICENCE_PATTERNS:
        if licences := [name for name, pattern in patterns.items() if re.search(pattern, text, re.I)]:
            return licences
    return []


def find_licence_conflict(credits: Sequence[Credit]) -> str | None:
    """Describes the conflict if no one licence satisfies every copyleft licence in `credits`."""
    copyleft = {
        credit: licences
        for credit in credits
        if (licences := set(_identify_licences(credit.licence)) - _PERMISSIVE_LICENCES)
    }
    if not copyleft or set.intersection(*copyleft.values()):
        return None
    face_by_licence = {credit.licence: credit.name for credit in reversed(copyleft)}
    faces = " and ".join(f"{name} ({licence})" for licence, name in reversed(face_by_licence.items()))
    return f"the licences of {faces} forbid combining them in one font"
