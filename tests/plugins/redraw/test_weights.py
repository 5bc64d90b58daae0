from safetensors import safe_open

from fontbench_redraw.weights import WEIGHTS_PATH


def test_the_bundled_weights_are_small_and_record_their_training():
    assert WEIGHTS_PATH.stat().st_size < 10e6
    with safe_open(WEIGHTS_PATH, "pt") as weights:
        assert '"images":' in weights.metadata()["training"]
