from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fontbench.errors import UserError
from fontbench_datasets.characters.lists import (
    extract_characters,
    parse_characters,
)


@pytest.mark.parametrize(
    "text",
    [
        "永和",
        "永 和 永",
        "永，和",
        "U+6C38,U+548C",
        "u+6c38 和",
        "uni6C38 uni548C",
        "0x6C38,0x548C",
        r"\u6c38\u548c",
    ],
)
def test_ways_to_type_characters(text):
    assert parse_characters(text) == "永和"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff永\r\n和\r\n\r\n"),
        ("a.TXT", "U+6C38\nU+548C"),
        ("a.txt", "uni6C38\nuni548C\n"),
        ("a.txt", "永\U000e0100\u2028和\ufe00"),
        ("a.json", '\ufeff["6C38", "548c"]'),
        ("a.json", '["永", "和"]'),
        ("a.txt", "# common characters\n永\n和\n"),
        ("a.txt", "#常用字\n\nU+6C38  # 水 and a dot\n// second\n和"),
        ("a, b.txt", "永,和"),
    ],
)
def test_ways_to_save_characters(name, content):
    Path(name).write_bytes(content.encode())
    assert parse_characters(name) == "永和"


@pytest.mark.parametrize("name", ["a.txt", "a.json"])
@pytest.mark.parametrize(("codec", "option"), [("utf-16", None), ("gbk", "gbk"), ("utf-8-sig", "utf-8")])
def test_encodings(name, codec, option):
    Path(name).write_text('["永", "和"]' if name == "a.json" else "永和", codec)
    assert parse_characters(name, option) == "永和"


def test_the_size_and_scripts_of_a_list_are_logged(caplog):
    caplog.set_level("INFO")
    Path("gbk.txt").write_text("谢谢", "gbk")  # these bytes are also valid UTF-8
    assert (parse_characters("gbk.txt"), parse_characters("gbk.txt", "gbk")) == ("л", "谢")
    parse_characters("gb2312-1,latin")
    assert caplog.messages == [
        "Character list gbk.txt: 1 character (1 Cyrillic)",
        "Character list gbk.txt: 1 character (1 Han)",
        "Character list gb2312-1,latin: 3,817 characters (3,755 Han, 52 Latin, 10 Common)",
    ]
    with pytest.raises(UserError, match="encoding=chinese1 is unknown"):
        parse_characters("gbk.txt", "chinese1")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("unicode\n6C38\n548C\n", "line 2: 6C38 could be a code point"),
        ("unicode\nU+6C38\n", "line 1: `unicode` looks like a header"),
        ("\n汉字\n永\n和", "line 2: `汉字` looks like a header"),
        ("letter\na\nb", "line 1: `letter` looks like a header"),
        ("永和九年\nLevel 2\n岁在癸丑", "line 2: `Level 2` looks like a header"),
        ("1\t永\t7922\tyong3\n2\t和\t6301\the2\n", "line 1: `1 永 7922 yong3` looks like a row"),
        ("字,次数\n永,9\n和,8", "line 2: `永 9` looks like a row"),
        ("1.永\n2.和", "line 1: .* row"),
        ("永 yǒng\n和 hé", "line 1: .* row"),
        ("永\t7922", "line 1: .* row"),
        ("U+6C38;FOREVER\nU+548C;PEACE", "line 1: .* row"),
    ],
)
def test_headers_and_tables_are_refused_with_their_line(content, cause):
    Path("a.txt").write_text(content)
    with pytest.raises(UserError, match=f"a.txt, {cause}"):
        parse_characters("a.txt")


@pytest.mark.parametrize(
    "content",
    [
        "0123456789\nabcdefXYZ\n永和",
        '! " # $ % & a b\n#$%\n永',
        "#\n永\n和",
        "永 和 a b 1",
        "Chapter 1\n我说我的话。你说你的话。\n1990-2020",
        "The quick brown fox",
    ],
)
def test_lists_with_ascii_and_running_text_are_read_whole(content):
    Path("a.txt").write_text(content)
    assert parse_characters("a.txt") == extract_characters(content)


@pytest.mark.parametrize(
    ("name", "count", "first", "last"),
    [("big5-1", 5401, "一", "籲"), ("big5", 13051, "一", "龘"), ("jis1", 2965, "亜", "腕")],
)
def test_national_standards(name, count, first, last):
    characters = parse_characters(name)
    assert (len(characters), characters[0], characters[-1]) == (count, first, last)


def test_a_list_is_the_union_of_its_items():
    Path("extra.txt").write_text("々")
    assert (
        parse_characters("hangul, extra.txt,永 LATIN,U+3007")
        == "々永".join(map(parse_characters, ["hangul", "latin"])) + "〇"
    )
    assert parse_characters("abc XYZ 012 HOxo") == "abcXYZ012HOxo"
    assert parse_characters("a-zA-Z,0-9") == parse_characters("latin")


@pytest.mark.parametrize(
    "text", ["4E00-4E10", "4e00 - 4e10", "U+4E00 - U+4E10", "U+4E00–4E10", "0x4E00~0x4E10", "一-丐"]
)
def test_ways_to_type_a_range(text):
    assert parse_characters(text) == "".join(map(chr, range(0x4E00, 0x4E11)))


def test_running_text_loses_only_invisible_characters():
    assert extract_characters("永\u2028和\U000e0100\u3000永，\u200b") == "永和，"
    with pytest.raises(UserError, match="the text has 0 characters"):
        extract_characters(" \n")


def test_ranges_are_expanded_and_ambiguous_lists_are_refused():
    assert parse_characters("U+AC00-U+AC02") == parse_characters("U+AC00..AC02") == "가각갂"
    assert parse_characters("U+FACE..FACF") == "\uface\ufacf"
    Path("numbers.json").write_text("[4E00]")
    Path("legacy.txt").write_bytes("永和".encode("gbk"))
    for text, cause in [
        ("4E00,5E38", "write U\\+4E00"),
        ("numbers.json", "no character"),
        ("legacy.txt", "not UTF-8"),
        ("U+0000-U+10FFFF", "at most 65,535"),
        ("~/字表.csv", "save the list as .txt"),
        ("gb2312-2", "did you mean gb2312-1"),
        ("GBK", "choose from: common"),
        ("all", "choose from: common, .*jis1"),
        ("永和,latn", "did you mean latin"),
        ("common+latin", "unknown character set"),
        ("500", "unknown character set"),
        ("U+4E??", "not a code point"),
    ]:
        with pytest.raises(UserError, match=cause):
            parse_characters(text)


@given(st.text("Uu+-.,0149DEF 永\n\u200b", max_size=20))
def test_any_typed_list_is_read_or_refused(text):
    try:
        characters = parse_characters(text)
    except UserError:
        return
    assert len(set(characters.encode().decode())) == len(characters) > 0
