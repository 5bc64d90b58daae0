"""The default generator: Redraw's bundled weights, with source faces whose licences are compatible."""

from collections.abc import Sequence

from fontbench.errors import UserError
from fontbench.glyphs.store import FaceGlyphs
from fontbench.methods import Context
from fontbench.methods.context import ContentFont
from fontbench.runtime.device import Hardware
from fontbench_datasets.fonts.content_file import ContentFile
from fontbench_datasets.fonts.credits import OFL, Credit, find_licence_conflict
from fontbench_datasets.skeletons.bundled import SKELETON_SIZE, get_credit, load_skeleton_faces
from fontbench_datasets.skeletons.content_font import CreditedGenerator
from fontbench_designer.config import GenerateConfig
from fontbench_designer.input.coverage import build_component_trees
from fontbench_designer.input.user_glyphs import UserGlyphs
from fontbench_redraw.sources import SourceFace, rank_sources
from fontbench_redraw.strokes import Strokes
from fontbench_redraw.weights import load_bundled_generator

OFL_DISTANCE_FACTOR = 0.9  # a face under another licence must be closer by this factor


def load_default_generator(
    config: GenerateConfig,
    user_glyphs: UserGlyphs,
    characters: str,
    content: ContentFile | None,
    hardware: Hardware,
) -> CreditedGenerator:
    reference_characters = user_glyphs.reference_characters
    # With nothing to generate, no face enters the font, so no licence can conflict.
    other_credits = [source.credit for source in (user_glyphs.base_font, content) if source and characters]
    faces = _select_faces(config.licence, user_glyphs, other_credits, has_content=content is not None)
    if content:
        overridden = {c for c in characters if config.prefer == "content" or not faces or c not in faces[0]}
        content_face = content.render_face("".join(overridden) + reference_characters, SKELETON_SIZE)
        overridden &= set(content_face.characters)
        faces = [face.restrict_to(set(face.characters) - overridden) for face in faces]
        faces = [face for face in faces if face.filter_available(characters)]
    credits = [get_credit(face.name) for face in faces]
    if content:
        faces.append(content_face)
        credits.append(content.credit)
    context = Context(
        size=SKELETON_SIZE,
        device=hardware.device,
        content=ContentFont(faces[-1], True, hardware.device),
        trees=build_component_trees(characters + reference_characters),
        seen="",
        reference_set=reference_characters,
        mapping={},
        training_faces=faces[:-1],
        pretrained_losses=False,
    )
    available = frozenset("".join(face.characters for face in faces))
    return CreditedGenerator(load_bundled_generator(context), available, credits)


def _select_faces(
    licence_prefix: str | None, user_glyphs: UserGlyphs, other_credits: Sequence[Credit], *, has_content: bool
) -> list[FaceGlyphs]:
    """The faces under one licence that `other_credits` allow; none if only the content font is allowed."""
    faces = {get_credit(face.name): face for face in load_skeleton_faces()}
    requested = [
        credit for credit in faces if credit.licence.lower().startswith((licence_prefix or "").lower())
    ]
    if not requested:
        choices = ", ".join(dict.fromkeys(credit.licence for credit in faces))
        raise UserError(f"licence={licence_prefix} is not possible; choose from: {choices}")
    allowed = {c: faces[c] for c in requested if not find_licence_conflict([*other_credits, c])}
    if not allowed and (licence_prefix or not has_content):
        remedy = "omit licence=" if licence_prefix else "name a font under the same licence with content="
        raise UserError(f"{find_licence_conflict([*other_credits, requested[0]])}; {remedy}")
    if len({credit.licence for credit in allowed}) > 1:
        licence = _find_closest_licence(list(allowed.values()), user_glyphs)
        return [face for credit, face in allowed.items() if credit.licence == licence]
    return list(allowed.values())


def _find_closest_licence(faces: Sequence[FaceGlyphs], user_glyphs: UserGlyphs) -> str:
    strokes = map(Strokes.from_glyph, user_glyphs.render_references(SKELETON_SIZE))
    references = dict(zip(user_glyphs.reference_characters, strokes, strict=True))
    distances: dict[str, float] = {}
    for fitted in rank_sources(list(map(SourceFace, faces)), references):
        distances.setdefault(get_credit(fitted.source.face.name).licence, fitted.distance)
    distances[OFL] *= OFL_DISTANCE_FACTOR
    return min(distances, key=distances.__getitem__)
