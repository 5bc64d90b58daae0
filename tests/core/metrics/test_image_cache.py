import torch

from fontbench.metrics.image_cache import ImageCache


def test_only_the_least_recently_used_image_is_computed_again():
    computed = []

    def compute(images):
        computed.extend(images.tolist())
        return images.tolist()

    cache = ImageCache(compute, capacity=2)
    for values in ([1, 1, 2], [1], [3], [3, 1, 2]):
        assert cache(torch.tensor(values)) == values
    assert computed == [1, 2, 3, 2]
