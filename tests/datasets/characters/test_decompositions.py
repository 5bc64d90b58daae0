from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from fontbench.errors import UserError
from fontbench.glyphs.store import Decomposition
from fontbench.protocol.components import ComponentTrees
from fontbench_datasets.characters.decompositions import get_decompositions, parse_cjk_decomp, read_ids
from fontbench_datasets.characters.lists import (
    get_characters_by_frequency,
    get_gb2312_level_1,
    parse_characters,
)


def test_the_bundled_tables_cover_gb2312_level_1():
    assert sorted(get_characters_by_frequency()) == sorted(get_gb2312_level_1())
    assert (len(get_characters_by_frequency()), get_characters_by_frequency()[0]) == (3755, "的")
    table = get_decompositions(get_characters_by_frequency())
    assert table["剧"] == Decomposition("a", ("居", "刂"))
    assert set(get_characters_by_frequency()) - table.keys() <= set("一乙")


def test_hangul_decomposes_through_unicode():
    syllables = parse_characters("hangul")
    trees = ComponentTrees(get_decompositions(syllables), syllables)
    assert len(syllables) == 2350
    assert trees.get_components("한") & trees.get_components("하") == {"\u1112", "\u1161"}


def test_ids_variants_nesting_and_placeholders():
    lines = [
        "\ufeff# comment",
        "U+516B\t八\t八",
        "U+4E0D\t不\t⿱一③",
        "U+54C0\t哀\t⿳亠口𧘇",
        "U+9AA8\t骨\t⿱甲月[JK]\t⿱乙月[GT]\t⿱丙月",
        "U+76F4\t直\t⿱甲目[J]\t⿱十目",
        "U+68A6\t梦\t⿱⿰木木夕",
    ]
    Path("ids.txt").write_bytes("\r\n".join(lines).encode())
    parts = {
        node: decomposition.parts
        for node, decomposition in get_decompositions("八不哀骨直梦", read_ids(Path("ids.txt"))).items()
    }
    assert parts == {
        "不": ("一",),
        "哀": ("亠", "口", "𧘇"),
        "骨": ("乙", "月"),
        "直": ("十", "目"),
        "梦": ("⿰木木", "夕"),
        "⿰木木": ("木", "木"),
    }


IDS_DESCRIPTIONS = st.recursive(
    st.sampled_from("林木③"),
    lambda part: st.tuples(st.just("⿰"), part, part).map("".join) | part.map("⿾".__add__),
    max_leaves=5,
)


@given(
    st.lists(
        (IDS_DESCRIPTIONS | st.text("⿰⿳⿾林木③[G]&;", max_size=8)).map("U+6797\t林\t".__add__), max_size=3
    )
    | st.just(["U+1 林 " + "⿾" * 5000])
)
def test_any_ids_file_is_read_or_refused(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "ids.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    try:
        table = get_decompositions("林", read_ids(path))
    except UserError as error:
        assert "ids.txt" in str(error)
        return
    # Writing the tree in prefix notation gives back one of the file's descriptions.
    if "林" in table:
        assert any(format_ids(table, "林") in line.replace("③", "") for line in lines)


def format_ids(table, node):
    decomposition = table[node]
    parts = (format_ids(table, part) if part[0] in "⿰⿳⿾" else part for part in decomposition.parts)
    return decomposition.layout + "".join(parts)


@given(
    st.dictionaries(st.sampled_from("林木森口"), st.text("林木森口", min_size=2, max_size=3)), st.booleans()
)
def test_cyclic_decompositions_give_the_reachable_records_and_finite_trees(parts, has_suffix):
    layout = "a/t" if has_suffix else "a"
    text = "".join(f"{node}:{layout}({','.join(children)})\n" for node, children in parts.items())
    table = get_decompositions("林", parse_cjk_decomp(text))
    levels = ["林"]
    for _ in range(4):
        levels.append("".join(parts.get(node, "") for node in levels[-1]))
    reachable = parts.keys() & set("".join(levels))
    assert table == {node: Decomposition("a", tuple(parts[node])) for node in reachable}
    assert "".join(node for node, _ in ComponentTrees(table, "林").get_top_levels("林")) == "".join(
        levels[:3]
    )


@given(st.text("林木:a/(),\n", max_size=30))
def test_any_decomposition_text_gives_only_records_that_it_contains(text):
    table = parse_cjk_decomp(text + "\n森:d(木,林)")
    assert table.pop("森") == Decomposition("d", ("木", "林"))
    assert all(f"{node}:{decomposition.layout}" in text for node, decomposition in table.items())
