from pathlib import Path

import pytest

from fontbench.errors import UserError
from fontbench.training.tensorboard import TensorBoardLogger
from fontbench_leaderboard.board.curves import read_run_curves


def test_a_resumed_run_overrides_later_points_without_warnings(caplog):
    for start, image_counts in ((0, (10, 20, 30)), (20, (30, 40))):
        logger = TensorBoardLogger(Path("run/tensorboard"), start)
        for image_count in image_counts:
            logger.log_scalar("validation/l1", start, image_count)
    Path("run/config.yaml").touch()
    assert read_run_curves(Path("run").absolute())["value"].tolist() == [0, 0, 20, 20]
    assert not caplog.records


def test_a_copied_curve_file_is_read_and_a_damaged_one_is_reported():
    Path("curve.csv").write_text("curve,images,value\nvalidation/l1,10,0.5\n")
    assert read_run_curves(Path())["value"].tolist() == [0.5]
    Path("curve.csv").write_text("curve,images\n")
    with pytest.raises(UserError, match="is damaged"):
        read_run_curves(Path())
