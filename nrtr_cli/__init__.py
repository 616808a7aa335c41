"""OCR with NRTR."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# ONNX Runtime reads this when it is imported, and otherwise reports usage over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
DEFAULT_MODEL = "nrtr-en"
DEFAULT_DETECTOR = "nrtr-detector"
MOST_ALTERNATIVES = 50

if TYPE_CHECKING:
    from nrtr_cli.api.page_reader import PageReader
    from nrtr_cli.api.recognizer import Recognizer
    from nrtr_cli.errors import ImageError, NrtrError, UsageError
    from nrtr_cli.images.regions import Region
    from nrtr_cli.pages.page import Line, Page, Word
    from nrtr_cli.recognition.reading import Alternative, Character, Reading

__all__ = [
    "Alternative",
    "Character",
    "ImageError",
    "Line",
    "NrtrError",
    "Page",
    "PageReader",
    "Reading",
    "Recognizer",
    "Region",
    "UsageError",
    "Word",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `nrtr --help` does not wait for numpy and ONNX Runtime.
    if name in __all__:
        for module in (
            "errors",
            "images.regions",
            "recognition.reading",
            "pages.page",
            "api.recognizer",
            "api.page_reader",
        ):
            if found := getattr(import_module(f"nrtr_cli.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
