"""Test-time tuning of any trainable generator: fine-tunes a copy on each font's references."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.config.schema import RecipeConfig
from fontbench.errors import FontbenchError, UserError
from fontbench.methods import Generator, Lookup, References, TrainableGenerator
from fontbench.toolbox.vgg import RELU2_2, RELU3_3, get_vgg_features, perceptual_loss

TARGET_COUNT, STYLE_COUNT = 4, 8  # references in each step
WARM_UP_STEPS = 5

type TunedState = tuple[Generator[Any], object]


class TunedGenerator(Generator[TunedState]):
    """Its `shots` are all references, as the tuning reads them all."""

    def __init__(
        self,
        generator: Generator[Any],
        build_generator: Callable[[], TrainableGenerator[Any, Any]],
        step_count: int,
        learning_rate: float,
        recipe: RecipeConfig,
    ) -> None:
        super().__init__(None, generator.context)
        self.generator, self.build_generator = generator, build_generator
        self.step_count, self.learning_rate = step_count, learning_rate
        # As in training, so that tuning adds no loss network to those that the result declares.
        self.perceptual_weight = recipe.perceptual if recipe.pretrained else 0

    def adapt(self, references: References) -> TunedState:
        tuned = self.build_generator().eval()  # not a deep copy, which would copy the context too
        tuned.load_state_dict(self.generator.state_dict())
        indices = [i for i, c in enumerate(references.characters) if c in self.context.content.glyphs]
        if not indices:
            raise UserError("generation.tuning_steps needs references whose characters the content font has")
        with torch.enable_grad():
            self._optimise(tuned, _select_references(references, indices))
        return tuned.requires_grad_(False), tuned.adapt(references)

    def generate(self, state: TunedState, characters: str) -> Tensor:
        return state[0].generate(state[1], characters)

    def lookup(self, state: TunedState, character: str) -> Lookup | None:
        return state[0].lookup(state[1], character)

    def feature_maps(self, content: Tensor, references: Tensor) -> Mapping[str, Sequence[Tensor]]:
        return self.generator.feature_maps(content, references)

    def _optimise(self, generator: TrainableGenerator[Any, Any], references: References) -> None:
        parameters = [parameter for parameter in generator.parameters() if parameter.requires_grad]
        optimiser = torch.optim.Adam(parameters, self.learning_rate, (0.9, 0.99), fused=True)
        name, device_type = type(generator).__name__, self.context.device.type
        for step in range(self.step_count):
            scale = min((step + 1) / WARM_UP_STEPS, 1 - step / self.step_count)
            optimiser.param_groups[0]["lr"] = self.learning_rate * scale
            loss = generator.compute_tuning_loss(*_split_references(references), self._compute_paired_loss)
            if not loss.requires_grad:
                raise UserError(
                    f"generation.tuning_steps needs gradients, and {name}.generate has none; "
                    f"implement {name}.compute_tuning_loss"
                )
            with torch.autocast(device_type, enabled=False):
                loss.backward()
                nn.utils.clip_grad_norm_(parameters, 1)
                optimiser.step()
                optimiser.zero_grad()
        if not loss.isfinite():
            raise FontbenchError(f"tuning {name} diverged; lower generation.tuning_rate={self.learning_rate}")

    def _compute_paired_loss(self, output: Tensor, target: Tensor) -> Tensor:
        loss = F.l1_loss(output.float(), target)
        if self.perceptual_weight:
            vgg = get_vgg_features((RELU2_2, RELU3_3), self.context.device)
            loss = loss + self.perceptual_weight * perceptual_loss(vgg, output, target)
        return loss


def _split_references(references: References) -> tuple[References, References]:
    """Samples disjoint style references and targets. A single reference serves as both."""
    order = torch.randperm(len(references.characters)).tolist()
    target_count = max(1, min(TARGET_COUNT, len(order) // 2))
    style_indices = order[target_count:][:STYLE_COUNT] or order
    return _select_references(references, style_indices), _select_references(references, order[:target_count])


def _select_references(references: References, indices: list[int]) -> References:
    return References("".join(references.characters[i] for i in indices), references.images[indices])
