"""Specific points that recur in a place's reviews, and that the catalogue lacks.

Such a theme is named by one review's own words, so every other review must say nearly the same. Only English clauses
are read. They are grouped oldest first, so a later review or a removal leaves each `theme_id` as it is.
"""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from review_pipeline.config.presets import Preset
from review_pipeline.text.catalogue.classifier import load_classifier
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.catalogue.matching import Match, content_stems, in_parts, kind_of
from review_pipeline.text.meanings import Vectors
from review_pipeline.text.scoring.local.heads import MIDDLE_BAND
from review_pipeline.text.statements import Statement
from review_pipeline.text.theme_mentions import ThemeKind

_UNLISTED = "other_detail"  # The entry whose examples show what the catalogue lacks.
_KNOWN = -0.5  # The log-odds from which any other entry explains a clause. Verdicts and stories are entries too.
_SAME = 0.7  # The cosine to a group's first clause.
_SHARED_STEMS = 2
_MAX_CHARS = 90  # Of a clause that can serve as a name.
_PROPER_NOUN = re.compile(r" [A-Z][A-Za-z]")  # The models find people, but not businesses.
_SUPERLATIVE = re.compile(r"\b(?:best|worst)\b", re.IGNORECASE)  # A verdict, whatever rare thing it judges.
_GROUPS_PER_STEM = 50  # Only the newest groups with a word are tried, which keeps the work linear.


@dataclass(eq=False)
class _Group:
    theme_id: str
    kind: ThemeKind
    stems: set[str]
    meaning: Vectors
    matches: list[Match] = field(default_factory=list)


def discover(statements: Sequence[Statement], preset: Preset) -> list[list[Match]]:
    """Groups of clauses that say the same, each oldest first. `statements` are oldest first."""
    groups: list[_Group] = []
    with_stem: dict[str, deque[_Group]] = defaultdict(lambda: deque(maxlen=_GROUPS_PER_STEM))
    for statement in _unexplained(statements, preset):
        kind, stems, meaning = kind_of(statement), content_stems(statement.text), statement.passage.vector
        if kind is None or len(stems) < _SHARED_STEMS:
            continue
        closeness = {
            group: float(group.meaning @ meaning)
            for each in sorted(stems)
            for group in with_stem[each]
            if group.kind == kind and len(group.stems & stems) >= max(_SHARED_STEMS, len(group.stems) / 2)
        }
        if max(closeness.values(), default=0) >= _SAME:
            group = max(closeness, key=closeness.__getitem__)
        else:
            digest = hashlib.sha256(f"{kind} {statement.text}".encode()).hexdigest()
            groups.append(group := _Group(f"found-{digest[:12]}", kind, stems, meaning))
            for each in stems:
                with_stem[each].append(group)
        group.matches.append(Match(group.theme_id, kind, statement, round(closeness.get(group, 1), 3)))
    return [group.matches for group in groups]


def _unexplained(statements: Sequence[Statement], preset: Preset) -> Iterator[Statement]:
    """The short, clear English opinions that hold no name and fit no entry as well as that of the unlisted."""
    classifier = load_classifier()
    columns = np.array([key != _UNLISTED and load_catalogue()[key].applies_to(preset) for key in classifier.ids])
    opinions = [
        each
        for each in statements
        if each.passage.label in ("negative", "positive")
        and abs(each.passage.score) >= MIDDLE_BAND
        and each.review.language == "en"
        and len(each.text) <= _MAX_CHARS
        and not (each.passage.names or _PROPER_NOUN.search(each.text) or _SUPERLATIVE.search(each.text))
    ]
    for part in in_parts(opinions):
        odds = classifier.log_odds(part)
        is_lacking = odds[:, columns].max(1) < np.maximum(odds[:, classifier.ids.index(_UNLISTED)], _KNOWN)
        yield from compress(part, is_lacking)
