"""Sentences that mean something personal without any telltale word, such as "Twelve years and counting!"."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import islice
from threading import Lock

import numpy as np
from cachetools import cached
from numpy.typing import NDArray

from review_pipeline.common.hashing import short_hash
from review_pipeline.text.replies.privacy import SENTENCE, Disclosure, find_disclosures, with_line_breaks

Meanings = Callable[[Sequence[str]], NDArray[np.float32]]
# Both chosen by leaving out each example in turn.
_RIDGE, _THRESHOLD = 0.3, 0.3
_MOST_SENTENCES = 60


def check_closely(reply: str, business: str, meanings: Meanings) -> list[Disclosure]:
    return with_verdicts(reply, business, are_personal(list(sentences_of(reply, business).values()), meanings))


def with_verdicts(reply: str, business: str, is_personal: Mapping[str, bool]) -> list[Disclosure]:
    """What the patterns find, and then each other sentence that the model took for personal."""
    found = find_disclosures(reply, business)
    others = (
        Disclosure("personal", start, end, reply[start:end])
        for (start, end), sentence in sentences_of(reply, business).items()
        if is_personal.get(sentence) and not any(each.start < end and start < each.end for each in found)
    )
    return sorted((*found, *others), key=lambda each: each.start)


@lru_cache(maxsize=50_000)
def sentences_of(reply: str, business: str) -> Mapping[tuple[int, int], str]:
    """The reply's sentences as the model reads them, by their start and end."""
    text = with_line_breaks(reply)
    if business:  # A full stop in the name ends no sentence.
        text = text.replace(business, "X" * len(business))
    worded = (match for match in SENTENCE.finditer(text) if any(map(str.isalpha, match[0])))
    spans = ((match.end() - len(match[0].lstrip()), match.start() + len(match[0].rstrip())) for match in worded)
    return {(start, end): _bare(reply[start:end], business) for start, end in islice(spans, _MOST_SENTENCES)}


def are_personal(sentences: Sequence[str], meanings: Meanings) -> dict[str, bool]:
    """Whether each sentence is nearer to the personal examples than to the general ones."""
    if not sentences:
        return {}
    centre, weights = _fitted(meanings)
    return dict(zip(sentences, ((meanings(sentences) - centre) @ weights > _THRESHOLD).tolist(), strict=True))


def method() -> str:
    """A hash of the examples and thresholds, which changes whenever the same encoder could give another verdict."""
    return short_hash((_RIDGE, _THRESHOLD, _examples()), 8)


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
