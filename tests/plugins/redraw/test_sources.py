from fontbench_redraw.sources import rank_sources
from support.strokes import KAI, SANS, SERIF, compute_shear, warp_strokes


def test_the_closest_face_ranks_first():
    references = {character: warp_strokes(character, compute_shear, KAI) for character in "永国想"}
    assert rank_sources([SANS, SERIF, KAI], references)[0].source is KAI
