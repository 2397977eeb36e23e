"""Grave matters by their meaning: clauses that are closer to the grave ones of examples.toml than to the harmless."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple, get_args

import numpy as np

from review_pipeline.reviews.alarms.models import Topic
from review_pipeline.text.grave.words import is_elsewhere
from review_pipeline.text.reader import TextReader
from review_pipeline.text.scoring.models import Passage
from review_pipeline.text.sentences import split_sentences

# Cosines. benchmarks/grave_reviews.py shows what they raise. A happy review must be plainer.
_CLOSE, _CLOSE_IF_HAPPY = 0.55, 0.62
_AHEAD_OF_HARMLESS = 0.1
_HARMLESS = "harmless"


class Likeness(NamedTuple):
    topic: Topic
    closeness: float
    lead: float  # Over the closest harmless example.


class Examples:
    """Read as reviews are, and so stored: once a home has them, no model is loaded."""

    def __init__(self, reader: TextReader) -> None:
        passages = reader.passages([text for texts in _examples().values() for text in texts])
        self._vectors = {
            kind: np.stack([passages[text][0].vector for text in texts]) for kind, texts in _examples().items()
        }

    def likeness(self, passage: Passage) -> Likeness:
        closest = {kind: float((vectors @ passage.vector).max()) for kind, vectors in self._vectors.items()}
        topic = max(get_args(Topic), key=closest.__getitem__)
        return Likeness(topic, closest[topic], closest[topic] - closest[_HARMLESS])

    def find(self, text: str, stars: int, passages: Sequence[Passage]) -> Iterator[tuple[Topic, str]]:
        """Each topic that a clause speaks of, with its sentence."""
        for passage in filter(lambda each: may_be_grave(each, stars), passages):
            topic, closeness, lead = self.likeness(passage)
            if closeness >= (_CLOSE if stars <= 3 else _CLOSE_IF_HAPPY) and lead >= _AHEAD_OF_HARMLESS:
                sentence = next(text[start:end] for start, end in split_sentences(text) if end > passage.start)
                if not is_elsewhere(sentence, stars):
                    yield topic, sentence


def may_be_grave(passage: Passage, stars: int) -> bool:
    return passage.label != "positive"


@cache
def _examples() -> Mapping[str, Sequence[str]]:
    return tomllib.loads((files(__package__) / "examples.toml").read_text("utf-8"))
