from fontbench.glyphs.store import Decomposition
from fontbench.protocol.components import ComponentTrees
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_common_characters

COMMON = get_common_characters()


TREES = ComponentTrees(get_decompositions(COMMON), COMMON)


def test_components_reach_two_levels_down_and_no_further():
    table = {
        "a": Decomposition("x", ("b", "c")),
        "b": Decomposition("y", ("d",)),
        "d": Decomposition("z", ("e",)),
    }
    assert ComponentTrees(table, "a").get_top_levels("a") == [
        ("a", ("", 0)),
        ("b", ("x", 0)),
        ("c", ("x", 1)),
        ("d", ("y", 0)),
    ]


def test_conspicuous_components_are_widely_shared_and_no_bare_strokes():
    assert len(TREES.conspicuous) == 374
    assert TREES.get_components("淋") >= {"氵", "木"}
    assert not TREES.conspicuous & set("一丨㇒")
