"""Keep and understand a business's Google reviews."""

import os
import sqlite3  # noqa: F401  Conda's fails to load once a wheel such as pyarrow has loaded the system's C++ library.
from importlib import import_module
from typing import TYPE_CHECKING

# Libraries read these as they are imported, so they are set before anything else loads.
os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")

__all__ = ["build_definitions", "read_table"]

if TYPE_CHECKING:
    from review_pipeline.defs.graph import build_definitions
    from review_pipeline.queries.tables import read_table


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".queries.tables" if name == "read_table" else ".defs.graph", __name__), name)
