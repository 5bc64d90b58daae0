from fontbench_datasets.user_fonts.split import assign_roles


def test_many_copies_of_one_design_do_not_fill_the_test_split():
    lineage = {f"{design}-{copy}": str(design) for design in range(20) for copy in range(12)}
    assigned = assign_roles({}, lineage, dict.fromkeys(lineage, 1))
    designs = {
        split: {lineage[name] for name, role in assigned.items() if role == split}
        for split in assigned.values()
    }
    assert [len(designs[split]) for split in ("test", "validation", "train")] == [3, 2, 15]
