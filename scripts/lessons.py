"""What the clause models are taught: each text, with whatever is known of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from review_pipeline.text.clauses import split_clauses
from review_pipeline.text.meanings import unit
from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL
from review_pipeline.text.scoring.local.encoder import load_encoder
from review_pipeline.text.scoring.local.heads import apply, sigmoid, softmax
from review_pipeline.text.scoring.local.weights import ENGLISH_WEIGHTS, POLARITIES, TOPICS
from scripts.labelled import (
    FOLDER,
    Example,
    Point,
    clause_examples,
    is_held_out,
    points,
    read_csv,
    source_texts,
    unmarked,
    written_reviews,
)

UNKNOWN = float("nan")
# Negative, neutral and positive shares of one to five stars. In-between stars keep the scale graded.
STAR_SHARES = np.array([[1, 0, 0], [0.75, 0.25, 0], [0.15, 0.7, 0.15], [0, 0.25, 0.75], [0, 0, 1]])
# No description of these is taught, so that finding an owner's topic can be measured on them.
UNTAUGHT_BUSINESSES = slice(1, None, 3)
MAX_REVIEW_CHARS = 330
MAX_UNLABELLED_CHARS = 100

ABOUT_TIME = re.compile(r"\b(wait(s|ed|ing)?\b(?! ?staff)|slow|minutes|hours?\b|quick|prompt|fast|forever|ages)", re.I)
ABOUT_BOOKING = re.compile(r"reserv|call|book|phone", re.I)
ABOUT_DIRT = re.compile(r"clean|dirt|filth|grim|spotless|sticky|flies|smell|stench", re.I)
TITLED = re.compile(r"\b(?:Dr|Doctor|Mrs?|Ms|Nurse)\b\.? ?[A-Z][\w-]+(?: [A-Z][a-z-]+)?")


@dataclass
class Lesson:
    text: str  # With [names] marked.
    language: str = "en"
    clause: list[float] | None = None  # Polarities, then topics.
    overall: np.ndarray | None = None
    meaning: np.ndarray | None = None
    marks_every_name: bool = True  # Otherwise nothing is learnt from an unmarked capitalised word.


def targets_of(example: Example) -> list[float]:
    """Each kind of business was labelled with its own topics. The other kind's follow from them, or are unknown."""
    has = example.topics
    known = {topic: float(topic in has) for topic in TOPICS}
    if not example.is_restaurant:
        unclear = has & {"scheduling", "communication", "quality"}
        known["service"] = 1 if has & {"staff", "waiting"} else UNKNOWN if unclear else 0
        known["ambience"] = UNKNOWN if has & {"facilities", "cleanliness"} else 0
        if example.source == "trades" and not has <= {"staff", "price", "waiting", "scheduling", "communication"}:
            known["food"] = UNKNOWN
    if "food" in has:
        known["quality"] = UNKNOWN if example.label == "neutral" else 1
    if "service" in has:
        known["waiting"] = float(bool(ABOUT_TIME.search(example.text)))
        known["staff"] = UNKNOWN if known["waiting"] else 1
        known["scheduling"] = UNKNOWN if ABOUT_BOOKING.search(example.text) else 0
        known["communication"] = UNKNOWN
    if "ambience" in has:
        known["cleanliness"] = float(bool(ABOUT_DIRT.search(example.text)))
        known["facilities"] = UNKNOWN if known["cleanliness"] else 1
    if example.source == "restaurant" and not has:
        known["scheduling"] = known["facilities"] = UNKNOWN  # Opening hours and parking have no topic there.
    return [*(float(example.label == polarity) for polarity in POLARITIES), *known.values()]


def all_lessons() -> list[Lesson]:
    return [*_of_clauses(), *_of_points(), *_of_reviews()]


def taught_by_english_model() -> list[Lesson]:
    """Real restaurant clauses that have no label, with the trained English model's probabilities."""
    labelled = {example.text for example in clause_examples()}
    sources = (text for row, text in enumerate(source_texts()["mams"]) if not is_held_out(row) and "[" not in text)
    clauses = {text[start:end] for text in sources for start, end in split_clauses(text)}
    texts = sorted(text for text in clauses - labelled if len(text) <= MAX_UNLABELLED_CHARS)
    summaries, split = load_encoder(ENGLISH, None, ENGLISH_WEIGHTS).summaries(texts), len(POLARITIES)
    logits = (apply(ENGLISH_WEIGHTS, "clause", summary) for summary in summaries)
    return [
        Lesson(text, "en", [*softmax(row[:split]), *sigmoid(row[split:])])
        for text, row in zip(texts, logits, strict=True)
    ]


def untaught_businesses(everything: list[Point]) -> list[str]:
    return list(dict.fromkeys(point.business for point in everything if point.business))[UNTAUGHT_BUSINESSES]


def _of_clauses() -> Iterator[Lesson]:
    examples = [example for example in clause_examples() if not example.is_held_out]
    for example, meaning in zip(examples, _pretrained([example.text for example in examples]), strict=True):
        marked = TITLED.sub(r"[\g<0>]", re.sub(r"[\[\]]", "", example.text))
        yield Lesson(marked, "en", targets_of(example), None, meaning, marks_every_name=example.source == "mams")


def _of_points() -> Iterator[Lesson]:
    """Each wording, search and description is drawn from its pretrained meaning towards that of its point."""
    everything = points()
    untaught = untaught_businesses(everything)
    described, searched = defaultdict(list), defaultdict(list)
    for point in everything:
        if point.gist.is_held_out:
            continue
        gist, *own = _pretrained([point.gist.text, *(unmarked(text) for _, text in point.wordings)])
        centre = unit(0.6 * unit(np.mean(own, axis=0)) + 0.4 * gist)
        for (language, text), meaning in zip(point.wordings, own, strict=True):
            yield Lesson(text, language, targets_of(point.gist), None, unit(0.5 * meaning + 0.5 * centre))
        for words in point.searches:
            searched[words].append(centre)
        for description in point.descriptions if point.business not in untaught else ():
            described[description].append(centre)
    for centres_of, pull in ((searched, 0.35), (described, 0.5)):
        for (text, centres), meaning in zip(centres_of.items(), _pretrained(list(centres_of)), strict=True):
            towards = unit(np.mean(centres, axis=0))
            yield Lesson(text, meaning=unit((1 - pull) * meaning + pull * towards), marks_every_name=False)


def _of_reviews() -> Iterator[Lesson]:
    """Four in five medical reviews have five stars, so most of those are left out."""
    medical = [
        ("en", int(review["stars"]), re.sub(r"[\[\]]", "", review["text"])[:MAX_REVIEW_CHARS])
        for row, review in enumerate(read_csv(FOLDER / "google_us_medical.csv"))
        if not is_held_out(row) and (review["stars"] != "5" or row % 5 == 0)
    ]
    for language, stars, text in (*medical, *written_reviews()):
        yield Lesson(text, language, overall=STAR_SHARES[stars - 1], marks_every_name=False)


def _pretrained(texts: list[str]) -> np.ndarray:
    return unit(load_encoder(MULTILINGUAL, None).means(texts))
