"""The languages in which a model may write a draft: those in which an offer can be recognised."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Language:
    """One table of languages.toml, which explains the fields."""

    name: str
    offers: Sequence[str]
    harmless: Sequence[str] = ()
    digits: str = ""


@cache
def languages() -> Mapping[str, Language]:
    """Each language, by its ISO 639-1 code."""
    tables = tomllib.loads((files(__package__) / "languages.toml").read_text("utf-8"))
    return {code: Language(**table) for code, table in tables.items()}
