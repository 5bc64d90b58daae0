"""An open benchmark for few-shot font generation. docs/python-api.md describes the names in `__all__`."""

import os
from typing import TYPE_CHECKING

__version__ = "0.2.0.dev0"
__all__ = ["FontbenchError", "Model", "UserError", "compute_metrics", "load_model", "load_results"]

# These libraries read their opt-outs on import, so they are set here, before any module imports them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime, which rapidocr loads
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # huggingface_hub, which passes it on to hf-xet

if TYPE_CHECKING:
    from fontbench.api import FontbenchError, Model, UserError, compute_metrics, load_model, load_results
else:

    def __getattr__(name):
        """Imports the API on first use, as every module and command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from fontbench import api

        return getattr(api, name)

    def __dir__():
        return [*globals(), *__all__]
