from fontbench.results.selection import matches_pattern
from fontbench.results.shipped import SUPERSEDED_LABEL, find_shipped_results


def test_a_models_name_selects_only_its_newest_shipped_revision():
    infos = [result.method_info for result in find_shipped_results({}).values()]
    for model in {info.model for info in infos}:
        selected = [info for info in infos if matches_pattern(info, model) and info.preset == "quick"]
        assert len({(info.recipe_revision, info.model_revision) for info in selected}) <= 1
    for info in infos:
        assert matches_pattern(info, f"{info.model}:all")
        if SUPERSEDED_LABEL in info.changes:
            assert not matches_pattern(info, info.model)
