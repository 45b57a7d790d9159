"""Turn a classifier's predictions into an audit report that a reviewer can check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.exceptions import DeliveryError, InputError

if TYPE_CHECKING:
    from reportgen.api import audit, compare, errors, evaluate, load, scenario
    from reportgen.report import Report

__version__ = "0.2.0"
__all__ = ["DeliveryError", "InputError", "Report", "audit", "compare", "errors", "evaluate", "load", "scenario"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `import reportgen` and `--help` pay for no heavy library.
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module("reportgen.report" if name == "Report" else "reportgen.api"), name)


def __dir__() -> list[str]:
    return __all__
