from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from fontbench.protocol.components import ComponentTrees
from fontbench.protocol.reference_set import select_references
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_common_characters
from fontbench_fsfont.mapping import ReferenceMapping

COMMON = get_common_characters()
TREES = ComponentTrees(get_decompositions(COMMON), COMMON)
REFERENCES = select_references(COMMON, TREES, 100)
MAPPING = ReferenceMapping(REFERENCES, TREES, 3, {})


@given(st.sampled_from(COMMON))
def test_the_first_reference_overlaps_most_and_none_is_the_target(target):
    def count_shared(reference):
        return len(TREES.get_components(target) & TREES.get_components(reference))

    best, random = MAPPING.get_best(target), MAPPING.sample_random(target, 0)
    largest_overlap = max(map(count_shared, REFERENCES.replace(target, "")))
    assert len(best) == len(random) == 3
    assert target not in best + random
    assert count_shared(best[0]) == largest_overlap
    assert all(map(count_shared, best + random)) == bool(largest_overlap)


def test_the_mapping_covers_new_components_first_and_prefers_the_same_position():
    assert ReferenceMapping("江河材", TREES, 2, {}).get_best("淋") in ("材江", "江材")
    assert ReferenceMapping("如叫", TREES, 1, {}).get_best("吃") == "叫"
    assert ReferenceMapping("江林", TREES, 3, {}).get_best("a") == "江林江"


def test_the_selection_ablation_changes_the_references(build_factory):
    model, ablated = (
        build_factory("model=fsfont", f"model.reference_selection={on}").build() for on in (True, False)
    )
    available, targets = model.context.reference_set, model.context.seen
    assert any(model.map_references(c, available) != ablated.map_references(c, available) for c in targets)


def test_a_data_sets_own_mapping_takes_precedence(build_factory):
    factory = build_factory("model=fsfont")
    available = factory.context.reference_set
    model = factory.build(replace(factory.context, mapping={"永": available[3:5]}))
    assert model.map_references("永", available) == available[3:5] + available[3]
