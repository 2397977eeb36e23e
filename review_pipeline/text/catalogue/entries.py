"""The problems and strengths that ship with the product. text/data/catalogue/README.md says how to add one."""

import hashlib
import json
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from review_pipeline.config.presets import Preset
from review_pipeline.text.theme_mentions import ThemeKind

FOLDER = Path(__file__).parents[1] / "data" / "catalogue"


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class Entry(BaseModel):
    """One specific thing that reviews say. Those of the kind "none" are verdicts and stories, which make no theme."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str  # Stored as `theme_id`, so it never changes.
    kind: ThemeKind | Literal["none"]
    name: str
    remedy: str | None = None  # Only a complaint has one.
    presets: tuple[Preset, ...] = ()  # Empty for every trade.
    gives_way_to: tuple[str, ...] = ()  # A clause near one of these entries' clauses is taken as part of that point.
    in_any_tone: bool = False  # Whether it counts even within praise, as "cash only" does.
    examples: Annotated[tuple[str, ...], BeforeValidator(_lines)]

    def applies_to(self, preset: Preset) -> bool:
        """A place on the general preset could be in any trade, so every entry applies to it."""
        return preset == "general" or not self.presets or preset in self.presets


@cache
def load_catalogue(folder: Path = FOLDER) -> Mapping[str, Entry]:
    """Every entry, by id. The name of a file's folder is the kind of its entries."""
    entries: dict[str, Entry] = {}
    for file in sorted(folder.glob("*/*.toml")):
        for key, fields in tomllib.loads(file.read_text(encoding="utf-8")).items():
            if key in entries:
                raise ValueError(f"{file} repeats the id {key}. Choose another, or add to the entry that has it.")
            entries[key] = Entry(id=key, kind=file.parent.name, **fields)
    return dict(sorted(entries.items()))


@cache
def catalogue_digest() -> str:
    """A hash that changes with any entry, for the fingerprint of what is derived from the catalogue."""
    entries = [entry.model_dump() for entry in load_catalogue().values()]
    return hashlib.sha256(json.dumps(entries).encode()).hexdigest()
