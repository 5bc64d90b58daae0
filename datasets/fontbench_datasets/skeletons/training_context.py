"""Approximates, from bundled data alone, the context in which exported weights were trained."""

from dataclasses import replace

from fontbench.methods import Context
from fontbench.methods.context import ContentFont
from fontbench.protocol.components import ComponentTrees
from fontbench.runs.contamination import TrainingSet
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.skeletons.bundled import SKELETON_SIZE, load_content_skeletons, load_skeleton_faces


def restore_training_context(context: Context, training_set: TrainingSet, *, resize: bool) -> Context:
    """`context` with the training's characters, which decide the components that select references.

    With `resize`, it has the training's size too, if the bundled skeletons can be its content and faces.
    """
    seen, size = training_set.characters, training_set.size
    trees = ComponentTrees({**get_decompositions(seen), **context.trees.table}, seen)
    context = replace(context, seen=seen, trees=trees)
    has_bundled_faces = not context.training_faces or size == SKELETON_SIZE
    if not resize or size == context.size or not (context.content.as_centre_lines and has_bundled_faces):
        return context
    return replace(
        context,
        size=size,
        content=ContentFont(load_content_skeletons(size), True, context.device),
        training_faces=load_skeleton_faces() if context.training_faces else [],
    )
