import pytest

from fontbench_datasets.fonts.credits import Credit, find_licence_conflict
from fontbench_datasets.skeletons.bundled import get_credit


@pytest.mark.parametrize(
    ("licences", "has_conflict"),
    [
        (["OFL-1.1", "OFL-1.1 OR GPL-2.0+ with font exception", "MIT", "its own licence"], False),
        (["Arphic-1999", "Apache-2.0 OR GPL-3.0+ with font exception", "public-domain"], False),
        (["OFL-1.1", "Arphic-1999"], True),
        (["OFL-1.1", "IPA-1.0"], True),
        (["GPL-2.0 with font exception AND M+", "Arphic-1999"], True),
    ],
)
def test_copyleft_licences_conflict(licences, has_conflict):
    credits = [Credit(name=f"face{index}", licence=licence) for index, licence in enumerate(licences)]
    assert bool(find_licence_conflict(credits)) == has_conflict


def test_reserved_names_come_from_the_notice_and_not_from_the_licence_text():
    assert get_credit("noto-sans-sc-100").reserved_names == ["Source"]
    assert get_credit("noto-serif-sc-400").reserved_names == []
    notice = "Copyright Maker, with Reserved Font Names “One” and “Other Name”. More text."
    assert Credit(name="", licence="", notice=notice).reserved_names == ["One", "Other Name"]
