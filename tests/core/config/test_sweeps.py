import pytest

from fontbench.config.sweeps import expand_sweep
from fontbench.errors import UserError


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("seed", "0, 1", ["0", "1"]),
        ("seed", "range(3)", ["0", "1", "2"]),
        ("recipe.rate", "range(0,1,0.5)", ["0.0", "0.5"]),
        ("model.width", "choice(16,32)", ["16", "32"]),
        ("results", "'a,b'", ["a,b"]),
        ("data.path", "'a,b',c", ["a,b", "c"]),
        ("data.test", "a,b", ["a,b"]),
        ("data.test", "[a,b]", ["[a,b]"]),
        ("data.test", "[a,b],[c]", ["[a,b]", "[c]"]),
        ("data.test", "Sans[wght],b", ["Sans[wght],b"]),
        ("data.validation", "a,b", ["a,b"]),
        ("data.mirror", "a,b", ["a,b"]),
        ("data.chars", "U+4E00,U+4E01", ["U+4E00,U+4E01"]),
        ("data.chars", "'big5','jis1'", ["big5", "jis1"]),
        ("model.depths", "2,2,6,2", ["2,2,6,2"]),
        ("metrics", "l1,ssim", ["l1,ssim"]),
        ("slurm.partition", "a,b", ["a,b"]),
    ],
)
def test_sweeps_and_lists_are_told_apart(key, value, expected):
    jobs = expand_sweep({"model": "fgtr", key: value}, is_multirun=True)
    assert [options[key] for options in jobs.values()] == expected


@pytest.mark.parametrize("value", ["range(0)", "range(1000000000000)", "range()", "range(0,1,0)", ","])
def test_an_empty_huge_or_invalid_sweep_is_refused(value):
    with pytest.raises(UserError):
        expand_sweep({"seed": value}, is_multirun=True)


def test_a_list_of_numbers_without_the_flag_suggests_it(cli):
    assert "add -m" in cli.run_expecting_error("run", "model=fsfont", "seed=0,1")
