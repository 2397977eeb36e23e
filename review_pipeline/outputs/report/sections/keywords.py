"""How often the owner's keywords come up, and the word clouds."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.opinions import LabelCounts
from review_pipeline.warehouse.schema import Row

_CLOUD_WORDS = 45


@dataclass(frozen=True)
class CloudWord:
    text: str
    review_count: int
    weight: float  # From 0 to 1.
    tone: str


@dataclass(frozen=True)
class Keywords:
    text_count: int
    matched_count: int
    keywords: Mapping[str, LabelCounts]  # Reviews by their label for the keyword; most mentioned first.
    categories: Sequence[tuple[str, int]]
    keyword_cloud: Sequence[CloudWord]
    phrase_cloud: Sequence[CloudWord]
    suggestions: Sequence[Row]


def summarise_keywords(records: PlaceRecords, phrases: Sequence[Row]) -> Keywords:
    keywords: dict[str, LabelCounts] = defaultdict(Counter)
    categories: Counter[str] = Counter()
    matched_count = 0
    for review in records.current:
        mentions = records.mentions_by_version.get(review.version_id, [])
        matched_count += bool(mentions)
        categories.update({mention["category"] or "other" for mention in mentions})
        labels: dict[str, set[str]] = defaultdict(set)
        for mention in mentions:
            labels[mention["keyword"]].add(mention["label"] or "unscored")
        for keyword, found in labels.items():
            keywords[keyword][_overall(found)] += 1
    ranked = dict(sorted(keywords.items(), key=lambda item: (-item[1].total(), item[0])))
    phrases = sorted(phrases, key=lambda row: (-row["review_count"], row["phrase"]))
    return Keywords(
        text_count=sum(1 for review in records.current if review.review_text),
        matched_count=matched_count,
        keywords=ranked,
        categories=sorted(categories.items(), key=lambda item: (-item[1], item[0])),
        keyword_cloud=_cloud([(keyword, labels.total(), _tone(labels)) for keyword, labels in ranked.items()]),
        phrase_cloud=_cloud([(row["phrase"], row["review_count"], "name" * row["is_name"]) for row in phrases]),
        suggestions=[row for row in phrases if row["is_suggested"]],
    )


def _overall(labels: set[str]) -> str:
    """One label for a review that uses a keyword several times."""
    telling = labels - {"neutral", "unscored"} or labels - {"unscored"} or labels
    return next(iter(telling)) if len(telling) == 1 else "mixed"


def _tone(labels: LabelCounts) -> str:
    return next((label for label in ("positive", "negative") if 2 * labels[label] > labels.total()), "")


def _cloud(words: Sequence[tuple[str, int, str]]) -> list[CloudWord]:
    """Takes the most frequent first, and puts them in the middle with small ones between."""
    words = words[:_CLOUD_WORDS]
    if not words:
        return []
    least, most = math.sqrt(words[-1][1]), math.sqrt(words[0][1])
    sized = [
        CloudWord(text, count, round((math.sqrt(count) - least) / (most - least), 2) if most > least else 0.3, tone)
        for text, count, tone in words
    ]
    large, small = sized[: len(sized) // 3 + 1], sized[len(sized) // 3 + 1 :]
    placed: deque[CloudWord] = deque()
    for position, word in enumerate(large):
        (placed.extend if position % 2 else placed.extendleft)([word, *small[position : position + 1]])
    for position, word in enumerate(small[len(large) :]):
        (placed.append if position % 2 else placed.appendleft)(word)
    return list(placed)
