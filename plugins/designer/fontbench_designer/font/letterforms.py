"""The built-in centre lines of ASCII, a few symbols and the common accents.

Each is an SVG path in hundredths of an em, with y up and the baseline at 0. A segment of length 0 is a dot.
"""

from functools import cache

from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path

from fontbench_datasets.fonts.punctuation import Curve

CAP_HEIGHT, X_HEIGHT, DESCENDER = 0.68, 0.46, -0.2  # in ems
DOTLESS_LETTERS = {"i": "\N{LATIN SMALL LETTER DOTLESS I}", "j": "\N{LATIN SMALL LETTER DOTLESS J}"}

_CAPITAL_O = "M27 68C-9 68 -9 0 27 0C63 0 63 68 27 68"
_CAPITAL_Y = "M0 68L22 33L44 68M22 33V0"
_LEFT_BOWL = "M35 36C27 52 0 49 0 22C0 -5 27 -5 35 13"
_RIGHT_BOWL = "M0 32C8 51 35 51 35 24C35 -3 9 -6 0 9"
_ARCH = "M0 29C8 51 33 53 33 30V0"
_STEM_I, _STEM_J = "M0 46V0", "M12 46V-5Q12 -23 -2 -19"
_COMMA = "M5 3h0M6 3Q7 -8 0 -14"

LETTERFORMS = {
    "A": "M0 0L24 68L48 0M8 21H40",
    "B": "M0 0V68H14C42 68 42 37 14 37H0M14 37C48 37 48 0 15 0H0",
    "C": "M46 58C36 75 0 72 0 34C0 -4 36 -7 47 11",
    "D": "M0 0V68H12C57 68 57 0 12 0H0",
    "E": "M36 68H0V0H37M0 36H31",
    "F": "M36 68H0V0M0 36H30",
    "G": "M46 58C36 75 0 72 0 34C0 -6 42 -7 48 12V31H28",
    "H": "M0 0V68M43 0V68M0 35H43",
    "I": "M0 68H20M10 68V0M0 0H20",
    "J": "M28 68V19C28 -6 3 -5 0 14",
    "K": "M0 0V68M39 68L0 28M13 41L42 0",
    "L": "M0 68V0H35",
    "M": "M0 0L4 68L30 12L56 68L60 0",
    "N": "M0 0V68L44 0V68",
    "O": _CAPITAL_O,
    "P": "M0 0V68H14C47 68 47 29 14 29H0",
    "Q": f"{_CAPITAL_O}M32 18L55 -7",
    "R": "M0 0V68H14C45 68 45 32 14 32H0M17 32L41 0",
    "S": "M38 59C30 73 2 71 2 52C2 34 40 38 40 17C40 -4 8 -5 0 10",
    "T": "M0 68H46M23 68V0",
    "U": "M0 68V24C0 -8 44 -8 44 24V68",
    "V": "M0 68L23 0L46 68",
    "W": "M0 68L16 0L34 58L52 0L68 68",
    "X": "M1 68L43 0M42 68L0 0",
    "Y": _CAPITAL_Y,
    "Z": "M2 68H41L0 0H42",
    "a": f"{_LEFT_BOWL}M35 46V10Q35 3 38 0",
    "b": f"M0 72V0{_RIGHT_BOWL}",
    "c": "M32 39C23 52 0 47 0 23C0 -3 24 -4 33 8",
    "d": f"{_LEFT_BOWL}M35 72V0",
    "e": "M1 24H35C35 53 0 54 0 23C0 -3 24 -4 34 7",
    "f": "M28 70C18 75 10 70 10 56V0M0 45H25",
    "g": f"{_LEFT_BOWL}M35 46V1C35 -24 11 -24 2 -14",
    "h": f"M0 72V0{_ARCH}",
    "i": f"{_STEM_I}M0 66h0",
    "j": f"{_STEM_J}M12 66h0",
    "k": "M0 72V0M29 46L0 18M11 28L32 0",
    "l": "M0 72V11Q0 -1 10 0",
    "m": "M0 46V0M0 31C7 50 28 52 28 31V0M28 31C35 50 56 52 56 31V0",
    "n": f"M0 46V0{_ARCH}",
    "o": "M19 46C-6 46 -6 0 19 0C44 0 44 46 19 46",
    "p": f"M0 46V-20{_RIGHT_BOWL}",
    "q": f"{_LEFT_BOWL}M35 46V-20",
    "r": "M0 46V0M0 27Q9 50 24 45",
    "s": "M28 40C21 49 2 48 2 35C2 23 30 25 30 12C30 -3 7 -3 0 7",
    "t": "M9 62V12C9 -1 18 -2 26 3M0 45H24",
    "u": "M0 46V16C0 -7 25 -5 33 17M33 46V0",
    "v": "M0 46L17 0L34 46",
    "w": "M0 46L13 0L27 42L41 0L54 46",
    "x": "M1 46L33 0M32 46L0 0",
    "y": "M0 46L19 1M36 46L16 -6Q10 -22 1 -19",
    "z": "M2 46H31L0 0H32",
    DOTLESS_LETTERS["i"]: _STEM_I,
    DOTLESS_LETTERS["j"]: _STEM_J,
    "0": "M19 68C-6 68 -6 0 19 0C44 0 44 68 19 68",
    "1": "M0 54Q10 59 17 68V0",
    "2": "M1 55C6 74 37 72 36 49C35 33 12 19 0 0H38",
    "3": "M2 60C12 73 35 70 35 53C35 42 24 37 14 37C46 37 43 0 18 0Q6 0 0 9",
    "4": "M31 0V68L0 19H42",
    "5": "M35 68H7L4 38C22 49 38 39 38 22C38 -3 10 -5 0 8",
    "6": "M33 65C12 75 0 52 0 26C0 -9 38 -7 38 21C38 48 8 48 0 27",
    "7": "M0 68H39Q21 36 14 0",
    "8": "M19 37C-3 40 -1 68 19 68C39 68 41 40 19 37C-7 34 -6 0 19 0C44 0 45 34 19 37",
    "9": "M5 3C26 -7 38 16 38 42C38 77 0 75 0 47C0 20 30 20 38 41",
    "!": "M0 68V23M0 3h0",
    '"': "M0 72V54M14 72V54",
    "#": "M16 66L8 2M36 66L28 2M3 45H44M0 22H41",
    "$": "M35 55C28 67 3 65 3 49C3 33 37 36 37 19C37 1 8 0 1 12M19 75V-8",
    "%": "M12 68C-4 68 -4 36 12 36C28 36 28 68 12 68M52 32C36 32 36 0 52 0C68 0 68 32 52 32M51 68L13 0",
    "&": "M50 0C30 18 11 40 11 55C11 73 35 72 35 56C35 41 0 37 0 17C0 -8 40 -7 48 33",
    "'": "M0 72V54",
    "(": "M16 76Q-15 31 16 -14",
    ")": "M0 76Q31 31 0 -14",
    "*": "M15 70V38M0 62L30 46M0 46L30 62",
    "+": "M0 32H40M20 52V12",
    ",": _COMMA,
    "-": "M0 27H22",
    ".": "M0 3h0",
    "/": "M0 -10L28 74",
    ":": "M0 3h0M0 42h0",
    ";": f"{_COMMA}M5 42h0",
    "<": "M40 52L0 32L40 12",
    "=": "M0 42H40M0 22H40",
    ">": "M0 52L40 32L0 12",
    "?": "M0 58C7 74 33 70 32 53C31 40 15 39 15 23M15 3h0",
    "@": "M46 38C38 53 20 44 20 26C20 9 39 8 45 27M47 46L45 21C45 4 68 9 68 34C68 77 0 77 0 27Q2 -17 48 -8",
    "[": "M15 75H0V-13H15",
    "\\": "M0 74L28 -10",
    "]": "M0 75H15V-13H0",
    "^": "M0 42L17 68L34 42",
    "_": "M0 -12H46",
    "`": "M0 72L11 59",
    "{": "M21 75C-1 77 20 32 0 31C20 30 -1 -15 21 -13",
    "|": "M0 76V-16",
    "}": "M0 75C22 77 1 32 21 31C1 30 22 -15 0 -13",
    "~": "M0 28C13 53 27 11 40 36",
    "°": "M11 69C-4 69 -4 47 11 47C26 47 26 69 11 69",
    "×": "M3 49L37 15M3 15L37 49",
    "÷": "M0 32H40M20 51h0M20 13h0",
    "−": "M0 32H40",
    "–": "M0 27H42",
    "£": "M39 61C31 73 11 70 11 50V22Q11 7 1 0H42M0 34H29",
    "¥": f"{_CAPITAL_Y}M6 32H38M6 17H38",
    "€": "M50 61C38 75 8 70 8 34C8 -2 38 -7 50 7M0 42H36M0 26H33",
}
ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "M0 66L12 56",
    "\N{COMBINING ACUTE ACCENT}": "M0 56L12 66",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "M0 56L11 66L22 56",
    "\N{COMBINING TILDE}": "M0 57C8 76 17 45 25 64",
    "\N{COMBINING MACRON}": "M0 60H24",
    "\N{COMBINING BREVE}": "M0 66Q11 48 22 66",
    "\N{COMBINING DOT ABOVE}": "M0 60h0",
    "\N{COMBINING DIAERESIS}": "M0 60h0M19 60h0",
    "\N{COMBINING RING ABOVE}": "M8 68C-3 68 -3 52 8 52C19 52 19 68 8 68",
    "\N{COMBINING CARON}": "M0 66L11 56L22 66",
}


@cache
def parse_letterform(character: str) -> list[Curve]:
    """The curves of a key of `LETTERFORMS` or `ACCENTS`, in ems."""
    parse_path((LETTERFORMS | ACCENTS)[character], pen := RecordingPen())
    curves: list[Curve] = []
    position = (0.0, 0.0)
    for operator, operands in pen.value:
        if points := [(x / 100, y / 100) for x, y in operands]:
            if operator != "moveTo":
                curves.append(points if points == [position] else [position, *points])
            position = points[-1]
    return curves
