"""The exponential moving average (EMA) of the generator's weights, which is what a run saves and scores."""

import torch
from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn


class EmaUpdater:
    def __init__(self, ema_model: nn.Module, model: nn.Module, decay: float) -> None:
        self._ema_model, self._model, self._decay = ema_model, model, decay
        parameters = dict(ema_model.named_parameters())
        self._averages = list(parameters.values())
        self._parameters = [model.get_parameter(name) for name in parameters]

    @torch.no_grad()
    def update(self, completed_steps: int) -> None:
        # The decay warms up, or a short run's average would still hold the random initial weights.
        decay = min(self._decay, completed_steps / (completed_steps + 9))
        get_ema_multi_avg_fn(decay)(self._averages, self._parameters, None)
        for name, buffer in self._ema_model.named_buffers():
            buffer.copy_(self._model.get_buffer(name))
