"""Which problems and strengths each review names. A review's answer depends on no other review."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np

from review_pipeline.config.presets import Preset
from review_pipeline.text.catalogue.classifier import load_classifier, stem, words_of
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.meanings import Vectors, unit, unpack
from review_pipeline.text.scoring.local.heads import MIDDLE_BAND, sigmoid
from review_pipeline.text.statements import Statement
from review_pipeline.text.theme_mentions import ThemeKind
from review_pipeline.text.vocabulary import vocabulary

_KINDS = ("complaint", "praise", "none")
_LIKELY = (0.37, 0.37, 1.0)  # The probability that a clause needs, for each kind.
_FAR_BEHIND = 4.0  # In log-odds. An entry that trails a clause's best by this much only resembles it.
# An entry gives way to another that is this likely, in the same clause or this many away.
_SURE, _NEARBY = 0.5, 2
# Each clause is another chance of a false match, so the odds are divided by this power of the review's clause count.
_LENGTH_PENALTY = 0.7
# In log-odds, for a complaint in a happy review, and for one in a clause that does not sound like a complaint.
_HAPPY_PENALTY, _PLAIN_FACT_PENALTY = 0.7, 3.5
_PLAIN_PRAISE = 0.8  # A score. Such a clause is praise even in an unhappy review.
# Cosines to the middle of an own problem's examples: enough alone, and enough with one of their words.
_CLOSE, _FAIRLY_CLOSE = 0.75, 0.47
_COMMON = 12  # A stem that the examples of this many entries hold says little.
_ROWS_AT_ONCE = 2048


class Example(NamedTuple):
    text: str
    meaning: str  # As in `Passage.meaning`.


@dataclass(frozen=True)
class OwnProblem:
    """A problem that the owner added, with the clauses that they chose to show it."""

    theme_id: str  # Not an id of the catalogue, none of which has a hyphen.
    name: str
    examples: Sequence[Example]
    remedy: str | None = None

    @cached_property
    def middle(self) -> Vectors:
        return unit(unpack(each.meaning for each in self.examples).sum(0))

    @cached_property
    def stems(self) -> set[str]:
        """The examples' stems, without those such as "doctor" that could be about anything."""
        return {each for example in self.examples for each in content_stems(example.text)} - _common_stems()


class Match(NamedTuple):
    """A review's clearest clause on one theme."""

    theme_id: str
    kind: ThemeKind
    statement: Statement
    certainty: float


def find_matches(
    statements: Sequence[Statement],
    preset: Preset,
    own: Sequence[OwnProblem] = (),
    excluded: Collection[tuple[str, str]] = (),
) -> list[Match]:
    """One match for each review and theme that it names, the surest first. Removed reviews are matched too.

    `statements` holds all the clauses of one review or of many, in order. `excluded` holds the pairs of `review_id`
    and `theme_id` that were marked "not about this".
    """
    found = [*_of_catalogue(statements, preset)]
    found += (match for problem in own for part in in_parts(statements) for match in _of_own(part, problem))
    return clearest(found, excluded)


def clearest(matches: Sequence[Match], excluded: Collection[tuple[str, str]]) -> list[Match]:
    """The surest match of each review and theme, without the excluded pairs."""
    kept: dict[tuple[str, str], Match] = {}
    for match in sorted(matches, key=lambda match: -match.certainty):
        kept.setdefault((match.statement.review.review_id, match.theme_id), match)
    return [match for pair, match in kept.items() if pair not in excluded]


def kind_of(statement: Statement) -> ThemeKind | None:
    """Whether a clause complains or praises. In an unhappy review, one that only leans that way is a complaint too."""
    passage = statement.passage
    if passage.label == "positive":
        return "praise"
    leans = passage.score < 0 and statement.review.review_rating <= 3
    return "complaint" if passage.label == "negative" or leans else None


def content_stems(text: str) -> set[str]:
    """The stems of a text's words, without English filler."""
    return {stem(word) for word in words_of(text) if len(word) > 2 and not vocabulary("en").is_grammar(word)}


def in_parts(statements: Sequence[Statement]) -> Iterator[Sequence[Statement]]:
    """Slices that are small enough to hold as vectors."""
    return (statements[start : start + _ROWS_AT_ONCE] for start in range(0, len(statements), _ROWS_AT_ONCE))


def _of_catalogue(statements: Sequence[Statement], preset: Preset) -> Iterator[Match]:
    classifier = load_classifier()
    entries = [load_catalogue()[key] for key in classifier.ids]
    kinds = np.array([_KINDS.index(entry.kind if entry.applies_to(preset) else "none") for entry in entries])
    most_doubt = [_HAPPY_PENALTY if entry.in_any_tone and entry.applies_to(preset) else np.inf for entry in entries]
    preferred = [[*map(classifier.ids.index, entry.gives_way_to)] for entry in entries]
    for _, of_review in groupby(statements, lambda each: each.review.review_id):
        clauses = list(of_review)
        odds = classifier.log_odds(clauses)
        is_close = odds > odds.max(1, keepdims=True) - _FAR_BEHIND
        doubts = np.array([[_doubt(each, kind) for kind in _KINDS] for each in clauses])
        odds = np.where(is_close, odds - np.minimum(doubts[:, kinds], most_doubt), -np.inf)
        is_sure = sigmoid(odds) >= _SURE
        chances = sigmoid(odds - _LENGTH_PENALTY * np.log(len(clauses)))
        for row, column in np.argwhere(chances >= np.take(_LIKELY, kinds)).tolist():
            if not is_sure[max(row - _NEARBY, 0) : row + _NEARBY + 1, preferred[column]].any():
                kind = cast(ThemeKind, entries[column].kind)
                yield Match(entries[column].id, kind, clauses[row], round(chances.item(row, column), 3))


def _doubt(statement: Statement, kind: str) -> float:
    """The log-odds that the clause's tone takes from the entries of a kind.

    Faint praise, and a complaint in a happy review, are often only the story of the visit. A drawback can be stated
    as a plain fact, such as "40 minutes late", and then counts if the words leave no doubt, or less in an unhappy
    review. The classifier hardly tells "rushed" from "not rushed", so plain praise is never a complaint.
    """
    score, stars = statement.passage.score, statement.review.review_rating
    if kind == kind_of(statement):
        return 1 - score if kind == "praise" else _HAPPY_PENALTY * (stars > 3)
    if kind == "complaint" and stars <= 2 and score < _PLAIN_PRAISE:
        return _PLAIN_FACT_PENALTY * (1 + score) / 2
    return _PLAIN_FACT_PENALTY if kind == "complaint" and score < MIDDLE_BAND else np.inf


def _of_own(statements: Sequence[Statement], problem: OwnProblem) -> Iterator[Match]:
    """Meaning alone takes a dry steak for a smelly one, so a clause that is only fairly close needs a shared word."""
    chosen = {each.text for each in problem.examples}
    closeness = unpack(each.passage.meaning for each in statements) @ problem.middle
    for statement, near in zip(statements, closeness.tolist(), strict=True):
        is_like = near >= _CLOSE or (near >= _FAIRLY_CLOSE and problem.stems & content_stems(statement.text))
        if statement.text in chosen or (is_like and kind_of(statement) == "complaint"):
            yield Match(problem.theme_id, "complaint", statement, round(near, 3))


@cache
def _common_stems() -> set[str]:
    entries = load_catalogue().values()
    counts = Counter(each for entry in entries for each in content_stems(" ".join(entry.examples)))
    return {each for each, count in counts.items() if count >= _COMMON}
