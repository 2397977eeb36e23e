"""Sentiment and aspects from models that run on this machine.

The models' libraries are imported only when a text is scored, since most runs find every result stored.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from review_pipeline.errors import ScorerUnavailable
from review_pipeline.text.clauses import split_clauses
from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL
from review_pipeline.text.scoring.local.weights import CLAUSE_WEIGHTS, SENTIMENT_WEIGHTS
from review_pipeline.text.scoring.models import Aspect, AspectOpinion, Clause, Label, Sentiment, Task

if TYPE_CHECKING:
    from review_pipeline.text.scoring.local.aspects import AspectReader
    from review_pipeline.text.scoring.local.heads import ClauseReading

# Raise when a change of code would give a text another result, so that stored results are made again.
_METHOD_VERSION = 3


class LocalScorer:
    """If only the model for other languages cannot be had, texts in those languages are left out of the results and
    `waiting_reasons` says what to do. English texts never wait for it.
    """

    name = "local"

    def __init__(self, aspects: Sequence[Aspect], model_folder: Path | None = None) -> None:
        self._aspects = tuple(aspects)
        self._model_folder = model_folder
        self._left_out_reason: str | None = None

    def cache_key(self, task: Task) -> str:
        aspects = list(map(astuple, self._aspects)) if task == "aspects" else []
        method = [_METHOD_VERSION, ENGLISH.revision, MULTILINGUAL.revision, _weights_digest(), aspects]
        return f"local-{task}-{hashlib.sha256(json.dumps(method).encode()).hexdigest()[:16]}"

    def waiting_reasons(self) -> Sequence[str]:
        return (
            [f"Reviews that are not in English stay unscored. {self._left_out_reason}"] if self._left_out_reason else []
        )

    def score(self, texts: Sequence[str]) -> Mapping[str, Sentiment]:
        from review_pipeline.text.language import detect_language
        from review_pipeline.text.scoring.local.heads import label_of, score_english

        languages = {text: detect_language(text) for text in texts}
        english = {text: None for text in texts if _is_read_as_english(languages[text])}
        scores = dict(zip(english, score_english(list(english), self._model_folder), strict=True)) if english else {}
        scores |= self._score_other_languages([text for text in texts if text not in english])

        labels = {text: label_of(score) for text, score in scores.items()}
        undecided = {text: _clauses(text) for text, label in labels.items() if label == "neutral"}
        parts = self.label_clauses([Clause(clause, text) for text, clauses in undecided.items() for clause in clauses])
        for text, clauses in undecided.items():
            if {"positive", "negative"} <= {parts[Clause(clause, text)] for clause in clauses}:
                labels[text] = "mixed"
        return {
            text: Sentiment(labels[text], round(score, 4), languages[text], aspects_read=text in english)
            for text, score in scores.items()
        }

    def read_aspects(self, texts: Sequence[str]) -> Mapping[str, tuple[AspectOpinion, ...]]:
        from review_pipeline.text.language import detect_language

        english = [text for text in texts if self._aspects and _is_read_as_english(detect_language(text))]
        clauses = {text: [Clause(clause, text) for clause in _clauses(text)] for text in english}
        readings = self._read_clauses([clause for text in english for clause in clauses[text]])
        return dict.fromkeys(texts, ()) | {
            text: self._aspect_reader.read(text, {clause.text: readings[clause] for clause in clauses[text]})
            for text in english
        }

    def label_clauses(self, clauses: Sequence[Clause]) -> Mapping[Clause, Label]:
        from review_pipeline.text.language import detect_language
        from review_pipeline.text.scoring.local.heads import label_of

        # The whole review tells its language better than a few words of it do.
        english = {clause for clause in clauses if _is_read_as_english(detect_language(clause.review_text))}
        readings = self._read_clauses(list(english))
        scores = self._score_other_languages([clause.text for clause in clauses if clause not in english])
        return {
            clause: readings[clause].label if clause in english else label_of(scores[clause.text])
            for clause in clauses
            if clause in english or clause.text in scores
        }

    @cached_property
    def _aspect_reader(self) -> "AspectReader":
        from review_pipeline.text.scoring.local.aspects import AspectReader

        return AspectReader(self._aspects)

    def _read_clauses(self, clauses: Sequence[Clause]) -> dict[Clause, "ClauseReading"]:
        from review_pipeline.text.scoring.local.heads import read_clauses

        distinct = list(dict.fromkeys(clauses))
        return dict(zip(distinct, read_clauses(distinct, self._model_folder), strict=True)) if distinct else {}

    def _score_other_languages(self, texts: Sequence[str]) -> dict[str, float]:
        from review_pipeline.text.scoring.local.heads import score_other_languages

        if not texts or self._left_out_reason:
            return {}
        try:
            return dict(zip(texts, score_other_languages(texts, self._model_folder), strict=True))
        except ScorerUnavailable as error:
            ENGLISH.locate(self._model_folder)  # Raises if no text at all can be scored.
            self._left_out_reason = str(error)
            return {}


def _is_read_as_english(language: str | None) -> bool:
    """A text whose language does not show is emoji, names, or words that English shares."""
    return language in ("en", None)


def _clauses(text: str) -> list[str]:
    return [text[start:end] for start, end in split_clauses(text)]


@cache
def _weights_digest() -> str:
    return hashlib.sha256(SENTIMENT_WEIGHTS.read_bytes() + CLAUSE_WEIGHTS.read_bytes()).hexdigest()
