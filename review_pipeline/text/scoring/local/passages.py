"""Reads each clause of a review once, for all that is derived from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from review_pipeline.text.clauses import split_clauses
from review_pipeline.text.language import detect_language
from review_pipeline.text.meanings import Vectors, pack, unit
from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL
from review_pipeline.text.scoring.local.encoder import States, load_encoder
from review_pipeline.text.scoring.local.heads import MIDDLE_BAND, apply, sigmoid, softmax
from review_pipeline.text.scoring.local.names import names_in
from review_pipeline.text.scoring.local.tones import ClauseTone, tones_of
from review_pipeline.text.scoring.local.weights import ENGLISH_WEIGHTS, MULTILINGUAL_WEIGHTS, POLARITIES, TOPICS
from review_pipeline.text.scoring.models import Label, Passage
from review_pipeline.text.sentences import split_sentences

# A clause that names an aspect mostly judges it too, so it is neutral only when that is clear.
_CLEARLY_NEUTRAL = 0.9
# In log-odds: the whole review's tone tips a doubtful clause, and cannot turn a clear one.
_TONE_WEIGHT = 1.0
# In a happy review, most of what sounds like a complaint is the story behind the visit.
_SURE_AGAINST_THE_TONE = 0.9
_SURE_COMPLAINT = -0.6  # The score that a complaint needs in a text that is easily misread.
_TOPIC_WORTH_KEEPING = 0.2
# A clause is in doubt if a topic's chance lies near the bars of aspects.py, or if it may have a topic and leans
# neither way by these log-odds. About a quarter of English text is.
_DOUBTFUL_TOPIC, _POSSIBLE_TOPIC, _CLEAR_LEAN = (0.4, 0.65), 0.35, 1.5


class _Encoded(NamedTuple):
    logits: Vectors
    names: tuple[str, ...]
    meaning: str
    tone: ClauseTone


def read_passages(texts: Sequence[str], model_folder: Path | None) -> dict[str, tuple[Passage, ...]]:
    """Splits each text into clauses and scores them.

    The multilingual model reads every clause. The English one, whose mistakes differ, reads those that are in doubt.
    """
    spans = {text: split_clauses(text) for text in texts}
    clauses_of = {text: [text[start:end] for start, end in spans[text]] for text in texts}
    english = {text for text in texts if detect_language(text) == "en"}

    clauses = list({clause for text in texts for clause in clauses_of[text]})
    encoder = load_encoder(MULTILINGUAL, model_folder, MULTILINGUAL_WEIGHTS)
    encoded = dict(zip(clauses, encoder.read(clauses, _encode), strict=True))
    tones = tones_of({text: [encoded[each].tone for each in clauses_of[text]] for text in texts}, model_folder)
    second_opinions: dict[str, Vectors] = {}
    if clauses := list({each for text in english for each in clauses_of[text] if _is_in_doubt(encoded[each].logits)}):
        encoder = load_encoder(ENGLISH, model_folder, ENGLISH_WEIGHTS)
        found = encoder.read(clauses, lambda states: apply(ENGLISH_WEIGHTS, "clause", states.summary))
        second_opinions = dict(zip(clauses, found, strict=True))

    wary_of = set(filter(is_easily_misread, texts))

    def passage(text: str, start: int, end: int) -> Passage:
        logits, names, meaning, _ = encoded[clause := text[start:end]]
        if text in english and clause in second_opinions:
            logits = (logits + second_opinions[clause]) / 2
        chances = zip(TOPICS, sigmoid(logits[len(POLARITIES) :]).tolist(), strict=True)
        topics = {topic: round(chance, 3) for topic, chance in chances if chance > _TOPIC_WORTH_KEEPING}
        # The tone of a single clause would only be a rougher score of the same words.
        context = tones[text] if len(spans[text]) > 1 else 0
        verdict = _verdict(logits[: len(POLARITIES)], context, clause, text in wary_of)
        return Passage(start, end, *verdict, topics, names, meaning, round(tones[text], 4))

    return {text: tuple(passage(text, *span) for span in spans[text]) for text in texts}


def is_easily_misread(text: str) -> bool:
    """Whether a text has several sentences, which are partly story, or is not English, so one model reads it."""
    return len(split_sentences(text)) > 1 or detect_language(text) != "en"


def meanings_of(phrases: Sequence[str], model_folder: Path | None) -> Vectors:
    return np.stack([*map(_meaning, load_encoder(MULTILINGUAL, model_folder, MULTILINGUAL_WEIGHTS).means(phrases))])


def _meaning(mean: Vectors) -> Vectors:
    """A state's meaning: without what all reviews share, and with little weight on differences of wording."""
    return unit(apply(MULTILINGUAL_WEIGHTS, "meaning", unit(mean)))


def _encode(states: States) -> _Encoded:
    is_name = sigmoid(apply(MULTILINGUAL_WEIGHTS, "name", states.of_tokens))[:, 0]
    logits = apply(MULTILINGUAL_WEIGHTS, "clause", states.summary)
    names = names_in(states.tokens, is_name.tolist())
    return _Encoded(logits, names, pack(_meaning(states.mean)), ClauseTone.of(states))


def _is_in_doubt(logits: Vectors) -> bool:
    topics, (low, high) = sigmoid(logits[len(POLARITIES) :]), _DOUBTFUL_TOPIC
    is_undecided = topics.max() > _POSSIBLE_TOPIC and abs(logits[2] - logits[0]) < _CLEAR_LEAN
    return bool(is_undecided or ((low < topics) & (topics < high)).any())


def _verdict(logits: Vectors, tone: float, clause: str, is_wary: bool) -> tuple[Label, float]:
    negative, neutral, _ = softmax(logits)
    lean = logits[2] - logits[0] + _TONE_WEIGHT * tone
    score = round(float((1 - neutral) * np.tanh(lean / 2)), 3)
    is_question = clause.rstrip("! ").endswith(("?", "？"))
    is_against_the_tone = tone > MIDDLE_BAND and negative < _SURE_AGAINST_THE_TONE
    is_doubtful = lean < 0 and ((is_wary and score > _SURE_COMPLAINT) or is_question or is_against_the_tone)
    return "neutral" if neutral > _CLEARLY_NEUTRAL or is_doubtful else "positive" if lean > 0 else "negative", score
