"""What a scorer is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

Label = Literal["positive", "negative", "neutral", "mixed"]
Task = Literal["sentiment", "aspects", "clauses"]


@dataclass(frozen=True)
class Aspect:
    """One entry of the user's aspect list."""

    name: str
    description: str = ""
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sentiment:
    label: Label
    score: float
    language: str | None  # ISO 639-1, or None where the text does not tell.
    aspects_read: bool  # Whether this scorer can read aspects in that language.


@dataclass(frozen=True)
class AspectOpinion:
    aspect: str
    label: Label
    quote: str | None  # An exact part of the text.


class Clause(NamedTuple):
    text: str
    review_text: str


class Scorer(Protocol):
    """A text missing from a result is waiting for budget, or failed: it has no value yet, and may be asked again.

    Texts arrive newest first and without repeats. A scorer that cannot work at all raises `ScorerUnavailable`.
    Making a scorer and calling `name` or `cache_key` loads no model and reaches no network.
    """

    @property
    def name(self) -> str: ...

    def cache_key(self, task: Task) -> str:
        """Changes whenever the same text could get another result for the task."""

    def waiting_reasons(self) -> Sequence[str]:
        """Why texts that it was asked about have no result, and what to do."""

    def score(self, texts: Sequence[str]) -> Mapping[str, Sentiment]: ...

    def read_aspects(self, texts: Sequence[str]) -> Mapping[str, tuple[AspectOpinion, ...]]: ...

    def label_clauses(self, clauses: Sequence[Clause]) -> Mapping[Clause, Label]: ...
