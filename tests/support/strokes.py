"""The bundled skeletons as Redraw's source faces, and known warps of them."""

import numpy as np

from fontbench_datasets.skeletons.bundled import load_skeleton_faces
from fontbench_redraw.sources import SourceFace
from fontbench_redraw.strokes import Strokes

SANS, _, SERIF, KAI = map(SourceFace, load_skeleton_faces())


def warp_strokes(character, compute_displacement, source=SANS):
    strokes = source.get_strokes(character)
    displacement = compute_displacement(strokes.points[:, :2]).astype(np.float32)
    return Strokes.from_glyph(strokes.displace(displacement).rasterize(128))


def compute_shear(positions):
    return (positions - 0.5) @ [[-0.2, 0], [-0.15, -0.05]]
