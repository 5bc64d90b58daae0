import csv
from pathlib import Path


def test_the_export_has_no_ground_truth_by_default(cli, smoke_options, store):
    cli("data", "export", "out=kit", *smoke_options)
    with Path("kit/pairs.csv").open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file))
    assert len(pairs) == 2 * 12
    assert sorted(path.name for path in Path("kit").iterdir() if path.is_dir()) == [
        "content",
        "references",
        "train",
    ]
    assert not {path.stem for path in Path("kit/train").rglob("*.png")} & set(store.catalogue.unseen)
    for pair in pairs:
        assert Path("kit/content", f"{pair['character']}.png").is_file()
        assert Path("kit/references", pair["font"]).is_dir()
        assert not Path("kit/references", pair["file"]).exists()
    assert "not an empty directory" in cli.run_expecting_error("data", "export", "out=kit", *smoke_options)
