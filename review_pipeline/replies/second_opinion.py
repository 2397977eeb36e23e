"""Sentences that mean something personal without any telltale word, such as "Twelve years and counting!"."""

import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from threading import Lock

import numpy as np
from cachetools import cached
from numpy.typing import NDArray

from review_pipeline.replies.privacy import SENTENCE, Disclosure, find_disclosures

Meanings = Callable[[Sequence[str]], NDArray[np.float32]]
# Both chosen by leaving out each example in turn.
_RIDGE, _THRESHOLD = 0.3, 0.3
_MOST_SENTENCES = 60


def check_closely(reply: str, business: str, meanings: Meanings) -> list[Disclosure]:
    """What the patterns find, and then each other sentence that is nearer to the personal examples than to the rest."""
    found = find_disclosures(reply, business)
    others = [
        Disclosure("personal", *match.span(), match[0].strip())
        for match in SENTENCE.finditer(reply)
        if any(map(str.isalpha, match[0])) and not any(match.start() <= each.start < match.end() for each in found)
    ][:_MOST_SENTENCES]
    if not others:
        return list(found)
    centre, weights = _fitted(meanings)
    scores = (meanings([_bare(each.words, business) for each in others]) - centre) @ weights
    personal = (each for each, score in zip(others, scores, strict=True) if score > _THRESHOLD)
    return sorted((*found, *personal), key=lambda each: each.start)


def _bare(sentence: str, business: str = "") -> str:
    return (sentence.replace(business, "our office") if business else sentence).rstrip(".!?")


@cache
def _examples() -> dict[str, list[str]]:
    return tomllib.loads((files(__package__) / "data" / "examples.toml").read_text("utf-8"))


# Fitted on first use and not shipped, so that it always suits the encoder. Every home has the same one.
@cached({}, key=lambda meanings: None, lock=Lock())
def _fitted(meanings: Meanings) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    personal, general = _examples()["personal"], _examples()["general"]
    vectors = meanings([_bare(each) for each in (*personal, *general)])
    centred, targets = vectors - (centre := vectors.mean(axis=0)), [1.0] * len(personal) + [-1.0] * len(general)
    return centre, centred.T @ np.linalg.solve(centred @ centred.T + _RIDGE * np.eye(len(targets)), targets)
