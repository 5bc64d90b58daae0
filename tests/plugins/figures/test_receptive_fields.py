import pytest

from fontbench_figures.receptive_fields import compute_receptive_fields


@pytest.mark.slow
def test_the_local_mask_concentrates_the_receptive_field(load_run):
    def measure_neighbor_fraction(name):
        patches = compute_receptive_fields(load_run(name))["style"][0].view(8, 4, 8, 4).sum((1, 3))
        patches[4, 4] = 0
        return patches[2:7, 2:7].sum() / patches.sum()

    assert measure_neighbor_fraction("lsam") > measure_neighbor_fraction("no lsam") + 0.15
