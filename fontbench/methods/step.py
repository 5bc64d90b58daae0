"""What the trainer passes to a method for one step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from fontbench.methods.accumulation import GradientAccumulator


def _get_zero_loss(output: Tensor, target: Tensor) -> Tensor:
    return output.new_zeros(())


@dataclass(frozen=True)
class Step:
    """The defaults are those of a published recipe, which adds nothing."""

    batch: int  # the number of targets for one call of `sample` and `train_step`
    optimisers: Mapping[str, Optimizer]
    average: nn.Module  # the EMA of the generator, in evaluation mode
    phase: str = "main"
    progress: float = 0  # from 0 to 1 over the whole run
    adversarial: float = 1  # the weight of discriminator and classifier losses; at 0, skip them
    # The sub-batch for expensive auxiliary losses.
    side_samples: slice = field(default_factory=lambda: slice(None))
    paired: bool = False  # whether the recipe adds a paired loss
    paired_loss: Callable[[Tensor, Tensor], Tensor] = _get_zero_loss  # of output and target
    pixel_loss: Callable[[Tensor, Tensor], Tensor] = (
        _get_zero_loss  # the cheap part of it, for second outputs
    )
    sync_gradients: Callable[[Sequence[Tensor]], None] = lambda parameters: None  # all-reduce
    accumulator: GradientAccumulator = field(default_factory=GradientAccumulator)
    logged: dict[str, Tensor] = field(default_factory=dict)

    def on_side[T](self, sources: Sequence[T]) -> list[T | None]:
        """Sources of content glyphs, kept for the side samples. The content font supplies the rest.

        In a short run, every method should train mostly on its test-time content font.
        """
        side = range(len(sources))[self.side_samples]
        return [source if index in side else None for index, source in enumerate(sources)]

    def update(
        self, optimisers: str | tuple[str, ...], terms: Mapping[str, Tensor], *, clip: float | None = None
    ) -> None:
        """Take one step of the named optimisers on the sum of `terms`. Only they get gradients.

        Under gradient accumulation, the optimisers step at the last micro-batch.
        """
        names = (optimisers,) if isinstance(optimisers, str) else optimisers
        selected = [self.optimisers[name] for name in names]
        groups = [group for optimiser in selected for group in optimiser.param_groups]
        parameters = [p for group in groups for p in group["params"] if p.requires_grad]
        for name, term in terms.items():
            self.log(f"{names[0]}/{name}", term)
        loss = torch.stack([term.float() for term in terms.values()]).sum()
        with torch.autocast(loss.device.type, enabled=False):
            if not self.accumulator.accumulate(names, loss, parameters):
                return
            self.sync_gradients(parameters)
            if clip is not None:
                nn.utils.clip_grad_norm_(parameters, clip)
            for optimiser in selected:
                optimiser.step()
                optimiser.zero_grad()

    def log(self, name: str, value: Tensor) -> None:
        """Log a scalar in TensorBoard. If it is not finite, the run stops."""
        self.logged[name] = value.detach().float()
