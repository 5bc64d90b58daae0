import unicodedata

from fontbench_datasets.characters.hangul import decompose_syllable, select_covering_syllables
from fontbench_datasets.characters.lists import get_hangul_syllables


def collect_variants(syllables):
    return {(jamo, d.layout) for d in map(decompose_syllable, syllables) for jamo in d.parts}


def test_a_syllable_has_one_of_six_layouts_and_a_jamo_in_each_slot():
    layouts = [decompose_syllable(syllable).layout.removeprefix("hangul-") for syllable in "가각고곡과곽"]
    assert layouts == ["right2", "right3", "below2", "below3", "around2", "around3"]
    assert [unicodedata.name(jamo) for jamo in decompose_syllable("각").parts] == [
        "HANGUL CHOSEONG KIYEOK",
        "HANGUL JUNGSEONG A",
        "HANGUL JONGSEONG KIYEOK",
    ]


def test_few_syllables_cover_every_jamo_in_every_layout():
    cover = select_covering_syllables(get_hangul_syllables())
    assert collect_variants(cover) == collect_variants(get_hangul_syllables())
    assert len(cover) == len(set(cover)) < 150
