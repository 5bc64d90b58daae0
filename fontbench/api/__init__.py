"""The Python API, which `fontbench` exports. Torch and pandas are imported by the calls that need them."""

from fontbench.api.metrics import compute_metrics
from fontbench.api.model import Model, load_model
from fontbench.api.results import load_results
from fontbench.errors import FontbenchError, UserError

__all__ = ["FontbenchError", "Model", "UserError", "compute_metrics", "load_model", "load_results"]
