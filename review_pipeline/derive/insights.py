"""The rows of place_insights and key_phrases, from the current reviews of the businesses that have changed."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, TypeVar

from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.derive.changed_places import ChangedPlaces, places_with_reviews
from review_pipeline.derive.windows import Derived
from review_pipeline.text.insights import extractive_summary, find_insights
from review_pipeline.text.keywords.matcher import KeywordMatcher
from review_pipeline.text.language import detect_language
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.phrases import MAX_PHRASES, KeyPhrase, count_phrases, key_phrases
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part
from review_pipeline.warehouse.schema import Row
from review_pipeline.warehouse.tables import KEY_PHRASES, PLACE_INSIGHTS, REVIEW_ASPECTS

if TYPE_CHECKING:
    from review_pipeline.text.scoring.cortex.scorer import CortexScorer

Answer = TypeVar("Answer")
_SUGGESTED_NAMES = 8
_SUGGESTED_PHRASES = 8
_SUGGEST_FROM_REVIEWS = 3
_LANGUAGE_SAMPLE = 30
_TEXTS_TO_PROPOSE_FROM = 200
# Settings that change no summary.
_NOT_ASKED = {"places", "group_entries", "place_presets", "logo", "color", "language_model"}

logger = logging.getLogger(__name__)


def place_insights(home: Home, warehouse: Warehouse, reader: TextReader) -> Derived:
    changed = ChangedPlaces(warehouse, PLACE_INSIGHTS, _method(home), [Part(REVIEW_ASPECTS)], by_business=True)
    writer = _Writer(home, reader)
    rows = [
        row | {"place_id": place["place_id"]}
        for place, reviews in _current_reviews(warehouse, changed.ids)
        for row in insight_rows(reviews)
    ]
    writer.rewrite_summaries(rows)
    return changed.derived(home, rows, writer.unanswered)


def place_phrases(home: Home, warehouse: Warehouse, reader: TextReader) -> Derived:
    shared, read = _method(home), cache(lambda its_reader: its_reader.keywords_file.read_bytes())
    changed = ChangedPlaces(warehouse, KEY_PHRASES, lambda key: (shared, read(reader.of(key))), by_business=True)
    writer = _Writer(home, reader)
    rows = [
        row | {"place_id": place["place_id"]}
        for place, reviews in _current_reviews(warehouse, changed.ids)
        for row in phrase_rows(
            reviews, place["place_name"], reader.of(place["place_id"]), writer.propose_phrases(reviews)
        )
    ]
    return changed.derived(home, rows, writer.unanswered)


def _method(home: Home) -> object:
    """The settings that the rows depend on: none, unless Cortex writes the summaries."""
    return home.settings.uses_cortex and home.settings.model_dump(exclude=_NOT_ASKED)


def _current_reviews(warehouse: Warehouse, place_ids: Sequence[str]) -> Iterator[tuple[Row, list[LatestReview]]]:
    for place, reviews in places_with_reviews(warehouse, place_ids, by_business=True):
        yield place, [review for review in reviews if review.is_current]


def insight_rows(reviews: Sequence[LatestReview]) -> list[Row]:
    """Rows of place_insights, less place_id, with extractive summaries."""
    read = [review for review in reviews if review.label]
    return [
        vars(insight)
        | {
            "read_count": len(read),
            "left_out_count": 0,
            "quotes": json.dumps([quote._asdict() for quote in insight.quotes], ensure_ascii=False),
            "summary": extractive_summary(
                insight.kind,
                insight.aspect,
                insight.review_count,
                insight.mention_count,
                insight.quotes[0].quote if insight.quotes else None,
            ),
            "remedy": None,
        }
        for insight in find_insights(read)
    ]


def phrase_rows(
    reviews: Sequence[LatestReview], place_name: str, reader: TextReader, proposed: Sequence[str] = ()
) -> list[Row]:
    """Rows of key_phrases, less place_id. Proposed phrases that the reviews do hold replace all of ours but names."""
    scored = [(review.review_text, review.language) for review in reviews if review.review_text and review.label]
    unscored = [review.review_text for review in reviews if review.review_text and not review.label]
    texts = [text for text, _ in scored] + unscored
    languages = [language for _, language in scored] + _detect_languages(unscored)
    phrases = key_phrases(texts, languages, place_name)
    if counts := count_phrases(proposed, texts):
        phrases = [phrase for phrase in phrases if phrase.is_name]
        names = {phrase.phrase.lower() for phrase in phrases}
        phrases += [KeyPhrase(phrase, count, False) for phrase, count in counts.items() if phrase.lower() not in names]
    phrases = phrases[:MAX_PHRASES]
    try:
        suggested = _worth_adding(phrases, reader.keywords)
    except UserError:  # A broken keyword list is reported by the mentions, and must not stop the report.
        suggested = []
    return [phrase._asdict() | {"is_suggested": phrase in suggested} for phrase in phrases]


def _detect_languages(texts: Sequence[str]) -> list[str | None]:
    """Each text's language. Detection is slow, so if a sample is all in one language, all are taken to be."""
    sampled = set(map(detect_language, texts[:: max(len(texts) // _LANGUAGE_SAMPLE, 1)])) - {None}
    return [*sampled] * len(texts) if len(sampled) == 1 else list(map(detect_language, texts))


def _worth_adding(phrases: Sequence[KeyPhrase], keywords: KeywordMatcher) -> list[KeyPhrase]:
    lacking = [
        phrase
        for phrase in phrases
        if phrase.review_count >= _SUGGEST_FROM_REVIEWS and not _is_tracked(phrase, keywords)
    ]
    # A phrase names a topic more often than a lone word does.
    lacking.sort(key=lambda phrase: -phrase.review_count * (3 if " " in phrase.phrase else 1))
    names = [phrase for phrase in lacking if phrase.is_name]
    return names[:_SUGGESTED_NAMES] + [phrase for phrase in lacking if not phrase.is_name][:_SUGGESTED_PHRASES]


def _is_tracked(phrase: KeyPhrase, keywords: KeywordMatcher) -> bool:
    """Whether a keyword already finds the phrase. For a name it must reach the end: "dr" is not Dr. Moss."""
    mentions = keywords.find(phrase.phrase)
    return any(not phrase.is_name or mention.end_offset == len(phrase.phrase) for mention in mentions)


class _Writer:
    """Asks Cortex for summaries and phrases, if it is the scorer. After one failure it asks no more."""

    def __init__(self, home: Home, reader: TextReader) -> None:
        self._reader, self._is_wanted, self._has_failed = reader, home.settings.uses_cortex, False
        self.unanswered: set[str] = set()  # The places to ask about again.

    def propose_phrases(self, reviews: Sequence[LatestReview]) -> list[str]:
        texts = [review.review_text for review in reviews if review.review_text][:_TEXTS_TO_PROPOSE_FROM]
        if not self._is_wanted or len(texts) < 2:
            return []
        if not (proposed := self._ask(lambda cortex: cortex.propose_phrases(texts))):
            self.unanswered.update(review.place_id for review in reviews)
        return proposed

    def rewrite_summaries(self, insights: Sequence[Row]) -> None:
        quoted = [(row, [quote["quote"] for quote in json.loads(row["quotes"])]) for row in insights]
        quoted = [(row, quotes) for row, quotes in quoted if quotes]
        if not self._is_wanted or not quoted:
            return
        asked = [(row["kind"], row["aspect"], quotes) for row, quotes in quoted]
        for (row, _), answer in zip_longest(quoted, self._ask(lambda cortex: cortex.summarise(asked))):
            if answer:
                row["summary"], row["remedy"] = answer
            else:
                self.unanswered.add(row["place_id"])

    def _ask(self, question: Callable[["CortexScorer"], list[Answer]]) -> list[Answer]:
        try:
            return question(self._reader.cortex) if not self._has_failed and self._reader.cortex else []
        except UserError as error:
            logger.warning("Summaries and key phrases were made without Cortex: %s", error)
            self._has_failed = True
            return []
