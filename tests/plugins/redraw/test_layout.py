import pytest

from fontbench.protocol.components import ComponentTrees
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_redraw import RedrawConfig
from fontbench_redraw.layout import StrokeLayout
from fontbench_redraw.registration import chamfer_distance, displace_anchors
from fontbench_redraw.strokes import stack_anchors
from support.strokes import SANS, compute_shear, warp_strokes


@pytest.fixture(scope="module")
def trees():
    characters = get_characters_by_frequency()
    return ComponentTrees(get_decompositions(characters), characters)


def predict_anchors(layout, characters):
    strokes, displacement = layout.predict_strokes(characters)
    return displace_anchors(stack_anchors(strokes), displacement)


def test_a_shear_generalizes_to_other_characters(trees):
    references = {character: warp_strokes(character, compute_shear) for character in "永国想道林的"}
    layout = StrokeLayout([SANS], references, trees, RedrawConfig())
    expected = stack_anchors([warp_strokes(character, compute_shear) for character in "赢书"])
    unwarped_distance = chamfer_distance(SANS.get_anchors("赢书"), expected).mean()
    assert chamfer_distance(predict_anchors(layout, "赢书"), expected).mean() < 0.6 * unwarped_distance


def test_a_radical_of_the_references_is_reused_only_where_it_occurs(trees):
    def shorten_left_radical(positions):
        return (positions[:, :1] < 0.3) * (positions - 0.5) * [0, -0.25]

    references = {character: warp_strokes(character, shorten_left_radical) for character in "江河"}
    references |= {character: SANS.get_strokes(character) for character in "林打们的国说"}

    def measure_radical_scale(character, reuse):
        layout = StrokeLayout([SANS], references, trees, RedrawConfig(reuse_components=reuse))
        anchors = SANS.get_anchors(character)[0]
        is_left = anchors[:, 0] < 0.25
        return float(predict_anchors(layout, character)[0, is_left, 1].std() / anchors[is_left, 1].std())

    assert measure_radical_scale("沐", True) < 0.85 < measure_radical_scale("沐", False)
    assert measure_radical_scale("村", True) > measure_radical_scale("村", False)
