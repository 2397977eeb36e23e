"""Turns the models' outputs into scores and labels."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL
from review_pipeline.text.scoring.local.encoder import Vectors, load_encoder
from review_pipeline.text.scoring.local.weights import CLAUSE_WEIGHTS, POLARITIES, SENTIMENT_WEIGHTS, TOPICS
from review_pipeline.text.scoring.models import Clause, Label

# A text that scores closer to 0 than this is neither positive nor negative.
MIDDLE_BAND = 0.4
# A clause that names an aspect mostly judges it too, so it is neutral only when that is clear.
_CLEARLY_NEUTRAL = 0.8
_TOPIC_THRESHOLD = 0.55
# In log-odds: the whole review's tone tips a doubtful clause, and cannot turn a clear one.
_TONE_WEIGHT = 2


class ClauseReading(NamedTuple):
    label: Label
    score: float
    topics: dict[str, float]  # Those that it speaks of, with the probability.


def score_english(texts: Sequence[str], model_folder: Path | None) -> list[float]:
    """The probability of a positive review less that of a negative one."""
    logits = _apply(SENTIMENT_WEIGHTS, load_encoder(ENGLISH, model_folder).read(texts))
    return [float(positive - negative) for negative, _, positive in map(_softmax, logits)]


def score_other_languages(texts: Sequence[str], model_folder: Path | None) -> list[float]:
    """From the expected stars, with those that round to three in the middle band."""
    stars = [_softmax(logits) @ np.arange(1, 6) for logits in load_encoder(MULTILINGUAL, model_folder).read(texts)]
    return [float(np.interp(count, (1, 2.5, 3.5, 5), (-1, -MIDDLE_BAND, MIDDLE_BAND, 1))) for count in stars]


def read_clauses(clauses: Sequence[Clause], model_folder: Path | None) -> list[ClauseReading]:
    reviews = list(dict.fromkeys(clause.review_text for clause in clauses))
    tones = dict(zip(reviews, score_english(reviews, model_folder), strict=True))
    vectors = load_encoder(ENGLISH, model_folder, CLAUSE_WEIGHTS).read([clause.text for clause in clauses])
    readings = []
    for clause, logits in zip(clauses, _apply(CLAUSE_WEIGHTS, vectors), strict=True):
        neutral = _softmax(logits[: len(POLARITIES)])[1]
        lean = logits[2] - logits[0] + _TONE_WEIGHT * tones[clause.review_text]
        label: Label = "neutral" if neutral > _CLEARLY_NEUTRAL else "positive" if lean > 0 else "negative"
        chances = zip(TOPICS, 1 / (1 + np.exp(-logits[len(POLARITIES) :])), strict=True)
        topics = {topic: float(chance) for topic, chance in chances if chance > _TOPIC_THRESHOLD}
        readings.append(ClauseReading(label, float((1 - neutral) * np.tanh(lean / 2)), topics))
    return readings


def label_of(score: float) -> Label:
    return "neutral" if abs(score) < MIDDLE_BAND else "positive" if score > 0 else "negative"


def _apply(weights_file: Path, vectors: Vectors) -> list[Vectors]:
    weight, bias = _head(weights_file)
    # Row by row, since a matrix product rounds differently with the number of rows.
    return [weight @ vector + bias for vector in vectors]


@cache
def _head(weights_file: Path) -> tuple[Vectors, Vectors]:
    with safe_open(weights_file, framework="numpy") as file:
        return file.get_tensor("weight"), file.get_tensor("bias")


def _softmax(logits: Vectors) -> Vectors:
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())
