"""What a method was given besides the protocol's training set. Rows that differ in it are not peers."""

from collections.abc import Collection
from typing import NamedTuple

from fontbench.results.result import MethodInfo


class Fact(NamedTuple):
    letter: str
    description: str


FACTS = {
    "tuning": Fact("T", "test-time tuning on the references"),
    "faces": Fact("G", "the target character's glyphs in training faces"),
    "data": Fact("D", "outside training data"),
}


def get_facts(method_info: MethodInfo) -> dict[str, bool | None]:
    """Whether the method was given each of `FACTS`; None if it did not declare that."""
    return {
        "tuning": method_info.test_time_tuning,
        "faces": method_info.reads_training_faces,
        "data": None if method_info.outside_data is None else bool(method_info.outside_data),
    }


def is_within(method_info: MethodInfo, allowed: Collection[str], max_references: int | None = None) -> bool:
    """Whether the method declares that it was given no more than the facts in `allowed`."""
    if max_references is not None and (method_info.shots is None or method_info.shots > max_references):
        return False
    return all(name in allowed or is_given is False for name, is_given in get_facts(method_info).items())


def format_given(method_info: MethodInfo) -> str:
    """The references read for one glyph and a letter for each fact, as in `100 T G`."""
    facts = get_facts(method_info)
    if method_info.shots is None and set(facts.values()) == {None}:
        return "?"
    letters = (
        FACTS[name].letter + "?" * (value is None) for name, value in facts.items() if value is not False
    )
    return " ".join(["?" if method_info.shots is None else str(method_info.shots), *letters])


def describe_group(method_info: MethodInfo) -> str:
    """The name of the method's group under `by=given`."""
    facts = get_facts(method_info)
    if None in facts.values():
        return "not declared"
    return (
        " and ".join(FACTS[name].description for name, value in facts.items() if value) or "references only"
    )
