"""The kinds of business, and the names that people type for them."""

import re
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator

from review_pipeline.reviews.groups import without_accents

# Each has lists in text/data/presets/ and a label in app/wording.py. text/replies/privacy.py names the clinical ones.
Preset = Literal["general", "dental", "medical", "restaurant", "hotel", "home_services", "auto_services"]
ALL_PRESETS: tuple[Preset, ...] = get_args(Preset)

_WORDS: dict[Preset, str] = {
    "general": "general other something else",
    "dental": "dental dentist dentistry orthodontist orthodontic",
    "medical": "medical doctor physician health healthcare hospital chiropractor",
    "restaurant": "restaurant cafe coffee bar pub bakery diner pizzeria",
    "hotel": "hotel motel inn hostel resort lodging",
    "home_services": "home plumber plumbing electrician hvac roofer roofing mover contractor",
    "auto_services": "auto automotive car mechanic",
}
_PRESET_OF_WORD = {word: preset for preset, words in _WORDS.items() for word in words.split()}
_FILLERS = {"practice", "office", "clinic", "service", "shop", "repair", "dealer", "or", "and"}


def preset_named(text: object) -> Preset:
    """`Dentist` and `dental office` give dental. Raises ValueError rather than guess at an unknown word."""
    words = {word.removesuffix("s") for word in re.findall(r"[^\W_]+", without_accents(str(text)).casefold())}
    meant = {_PRESET_OF_WORD.get(word) for word in words - _FILLERS} or {"medical" if "clinic" in words else None}
    if len(meant) > 1 or not (preset := meant.pop()):
        raise ValueError(f"{str(text)[:60]!r} is no preset; write one of {', '.join(ALL_PRESETS)}")
    return preset


TypedPreset = Annotated[Preset, BeforeValidator(preset_named)]
