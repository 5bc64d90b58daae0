import pytest
import torch

from fontbench.glyphs.tensors import to_pixels
from fontbench.methods import References


def test_fine_tuning_reduces_the_error_on_the_references(build_untrained_generator):
    errors = []
    for step_count in (0, 100):
        generator, references = build_untrained_generator("model=redraw", f"model.tuning_steps={step_count}")
        with torch.no_grad():
            images = generator.generate(generator.adapt(references), references.characters)
        errors.append(float((images - references.images).abs().mean()))
    assert errors[1] < 0.7 * errors[0]


@pytest.mark.parametrize("pixel_value", [0.0, 1.0])
def test_uniform_references_that_no_source_has_give_finite_images(build_untrained_generator, pixel_value):
    generator, references = build_untrained_generator("model=redraw")
    with torch.no_grad():
        state = generator.adapt(References("ЖЯ", torch.full_like(references.images[:2], pixel_value)))
        images = generator.generate(state, references.characters[:2])
    assert images.isfinite().all()
    assert to_pixels(images).shape == (2, 32, 32)
