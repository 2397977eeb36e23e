"""The Cortex scorer: AI_SENTIMENT gives the labels, and AI_COMPLETE the score and the quotes.

Where AI_SENTIMENT cannot read a text, for its language or its length, AI_COMPLETE's answer gives the labels too.
"""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.store import Archive
from review_pipeline.common.problems import Problem
from review_pipeline.config.settings import Settings
from review_pipeline.text.language import detect_language
from review_pipeline.text.lists.aspects import shipped_aspects
from review_pipeline.text.scoring.cortex import questions
from review_pipeline.text.scoring.cortex.answers import OVERALL, Labels, Phrases, ReviewAnswer, Summary
from review_pipeline.text.scoring.cortex.buyer import Buyer, Job
from review_pipeline.text.scoring.cortex.questions import Ask, Question, count_tokens
from review_pipeline.text.scoring.cortex.store import AnswerStore
from review_pipeline.text.scoring.models import Aspect, AspectOpinion, Clause, Label, Sentiment, Task
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.snowflake.adapter import SnowflakeWarehouse
from review_pipeline.warehouse.snowflake.statements import to_json

# AI_SENTIMENT's limits.
_LANGUAGES = ("en", "fr", "de", "hi", "it", "pt", "es")
_MAX_TOKENS, _MAX_CATEGORIES, _MAX_CATEGORY_CHARS = 2048, 10, 30
# Raise when the same answers would give other results. That derives the tables again, and buys nothing.
_RULES_VERSION = 1
_LABELS: Mapping[str, Label] = {label: label for label in get_args(Label)}
_TYPICAL_REVIEW, _TYPICAL_CLAUSE, _CLAUSES_PER_REVIEW = "x" * 300, "x" * 60, 2
_MAX_QUOTE_CHARS, _MAX_SAMPLE_CHARS = 1000, 24_000


@dataclass(frozen=True)
class _Read:
    language: str | None
    labels: Sequence[Labels]  # One for each group of categories; none if AI_SENTIMENT could not read the text.
    reading: ReviewAnswer


class CortexScorer:
    def __init__(
        self,
        warehouse: Warehouse,
        archive: Archive,
        budget: Budget,
        settings: Settings,
        aspects: Sequence[Aspect],
        lists_in_use: Sequence[Sequence[Aspect]] = (),
    ) -> None:
        """`lists_in_use` has the aspects of the home's other presets, each of which asks its own questions."""
        if not isinstance(warehouse, SnowflakeWarehouse):
            raise TypeError("Cortex runs on Snowflake only")
        self._model = settings.cortex_model
        self._aspects = aspects
        self._store = AnswerStore(warehouse, archive)
        self._buyer = Buyer(warehouse, self._store, budget, archive.locks)
        self._categories = _categories(aspects)
        *self._labels, self._reading = _questions(aspects, settings)
        self._in_use = [question for each in lists_in_use for question in _questions(each, settings)]
        self._of_other_lists = [_questions(each, settings) for each in (*lists_in_use, *shipped_aspects())]
        self._summary = questions.summary_question(settings)
        self._phrases = questions.phrases_question(settings)

    @property
    def name(self) -> str:
        return f"cortex:{self._model}"

    def cache_key(self, task: Task) -> str:
        asked = " ".join(question.key for question in (*self._labels, self._reading))
        return f"{self.name}:{task}:{_RULES_VERSION}:{hashlib.sha256(asked.encode()).hexdigest()[:16]}"

    def waiting_reasons(self) -> Sequence[str]:
        failures = self.failures().most_common(3)
        causes = [f"Cortex failed on {count:,} texts, and retries them a few times: {why}" for why, count in failures]
        return causes or ["The monthly budget has no room for more Cortex work. Raise " + Problem.CAP() + ", or wait."]

    def score(self, texts: Sequence[str]) -> Mapping[str, Sentiment]:
        return {
            text: Sentiment(
                label=(read.labels[0].of(OVERALL) if read.labels else None) or read.reading.label,
                score=read.reading.score,
                language=read.language,
            )
            for text, read in self._read(texts).items()
        }

    def read_aspects(self, texts: Sequence[str]) -> Mapping[str, tuple[AspectOpinion, ...]]:
        return {text: tuple(self._opinions(text, read)) for text, read in self._read(texts).items()}

    def label_clauses(self, clauses: Sequence[Clause]) -> Mapping[Clause, Label]:
        """Labels each clause with the questions for reviews, so one that is a whole review costs nothing more."""
        languages = {text: detect_language(text) for text in {clause.review_text for clause in clauses}}
        suited = [clause for clause in clauses if _suits_ai_sentiment(clause.text, languages[clause.review_text])]
        answers = self._any_answers(suited, self._labels[0], [asked[0] for asked in self._of_other_lists])
        found = {clause: Labels.model_validate_json(answer) for clause, answer in answers.items()}
        results = {clause: labels.of(OVERALL) or "neutral" for clause, labels in found.items() if labels.categories}

        settled = results.keys() | (set(suited) - found.keys())
        left = [clause for clause in clauses if clause not in settled]
        answers = self._any_answers(left, self._reading, [asked[-1] for asked in self._of_other_lists])
        return results | {clause: ReviewAnswer.model_validate_json(answer).label for clause, answer in answers.items()}

    def _any_answers(self, clauses: Sequence[Clause], own: Question, others: Sequence[Question]) -> dict[Clause, str]:
        """A clause's label does not depend on the aspects, so one that was paid for under another preset's serves."""
        asked = {each.key: each for each in (own, *others)}.values()
        paid = self._buyer.paid([Ask(question, clause.text) for question in asked for clause in clauses])
        answers = {ask.text: answer for ask, answer in reversed(paid.items())}
        bought = self._buyer.answers([[Ask(own, clause.text)] for clause in clauses if clause.text not in answers])
        answers |= {ask.text: answer for ask, answer in bought.items()}
        return {clause: answers[clause.text] for clause in clauses if clause.text in answers}

    def summarise(self, items: Sequence[tuple[str, str, Sequence[str]]]) -> list[tuple[str, str | None] | None]:
        """For each kind ("issue" or "strength"), aspect and quotes: a summary and a remedy, or None for now."""
        asks = [
            Ask(self._summary, to_json({"kind": kind, "aspect": aspect, "quotes": _sample(quotes)}))
            for kind, aspect, quotes in items
        ]
        answers = self._buyer.answers([[ask] for ask in asks])
        results: list[tuple[str, str | None] | None] = []
        for (kind, _, _), ask in zip(items, asks, strict=True):
            written = Summary.model_validate_json(answers[ask]) if ask in answers else None
            remedy = (written.remedy or "").strip() if written and kind == "issue" else None
            results.append((written.summary.strip(), remedy or None) if written else None)
        return results

    def propose_phrases(self, texts: Sequence[str]) -> list[str]:
        """Asks for phrases from as many texts as one prompt holds. Some may be invented, so count them."""
        ask = Ask(self._phrases, to_json({"reviews": _sample(texts)}))
        answer = self._buyer.answers([[ask]] if texts else []).get(ask)
        proposed = Phrases.model_validate_json(answer).phrases if answer else []
        return list(dict.fromkeys(" ".join(phrase.split()) for phrase in proposed if phrase.strip()))

    def estimate_usd(self, texts: Sequence[str]) -> float:
        """The likely cost of the texts that are not yet paid for, with a usual number of keyword mentions."""
        return sum(map(self._likely_usd, self._buyer.unpaid([self._job(t, detect_language(t)) for t in texts])))

    def estimate_new_usd(self, review_count: int) -> float:
        return review_count * self._likely_usd(self._job(_TYPICAL_REVIEW, "en"))

    def failures(self) -> Counter[str]:
        """Of the texts that failed and still have no answer, how many had each error."""
        self._store.catch_up()
        rows = self._store.failures([*self._labels, self._reading, *self._in_use, self._summary, self._phrases])
        return Counter({row["text_sha256"]: row["error"] for row in rows}.values())

    def probe(self) -> bool:
        """Have both functions read one sentence, within the budget. False if that has no room."""
        sentence = "The staff were friendly."
        return self._buyer.probe([Ask(self._labels[0], sentence), Ask(self._reading, sentence)])

    def _job(self, text: str, language: str | None) -> Job:
        groups = self._labels if _suits_ai_sentiment(text, language) else []
        return [*(Ask(question, text) for question in groups), Ask(self._reading, text)]

    def _likely_usd(self, job: Job) -> float:
        return (
            sum(ask.likely_usd for ask in job) + _CLAUSES_PER_REVIEW * Ask(self._labels[0], _TYPICAL_CLAUSE).likely_usd
        )

    def _read(self, texts: Sequence[str]) -> dict[str, _Read]:
        languages = {text: detect_language(text) for text in texts}
        jobs = {text: self._job(text, language) for text, language in languages.items()}
        answers = self._buyer.answers(list(jobs.values()))
        reads = {}
        for text, job in jobs.items():
            if all(ask in answers for ask in job):
                labels = [Labels.model_validate_json(answers[ask]) for ask in job[:-1]]
                is_labelled = all(group.categories for group in labels)
                reading = ReviewAnswer.model_validate_json(answers[job[-1]])
                reads[text] = _Read(languages[text], labels if is_labelled else [], reading)
        return reads

    def _opinions(self, text: str, read: _Read) -> Iterator[AspectOpinion]:
        for aspect in self._aspects:
            named = [o for o in read.reading.aspects if o.aspect.strip().casefold() == aspect.name.casefold()]
            quote = next((quote for o in named if (quote := (o.quote or "").strip()) and quote in text), None)
            if read.labels and aspect.name in self._categories:
                label = read.labels[self._categories.index(aspect.name) // _MAX_CATEGORIES].of(aspect.name)
            else:
                labels = {_LABELS[opinion.label] for opinion in named if opinion.label in _LABELS}
                label = "mixed" if len(labels) > 1 else next(iter(labels), None)
            if label:
                yield AspectOpinion(aspect.name, label, quote)


def _categories(aspects: Sequence[Aspect]) -> list[str]:
    return [each.name for each in aspects if len(each.name) <= _MAX_CATEGORY_CHARS and each.name.casefold() != OVERALL]


def _questions(aspects: Sequence[Aspect], settings: Settings) -> list[Question]:
    """AI_SENTIMENT's for each group of categories, and last AI_COMPLETE's."""
    names = _categories(aspects) or ["experience"]  # Whether the list may be empty is not documented.
    groups = (names[start : start + _MAX_CATEGORIES] for start in range(0, len(names), _MAX_CATEGORIES))
    return [
        *(questions.labels_question(each, settings) for each in groups),
        questions.reading_question(aspects, settings),
    ]


def _suits_ai_sentiment(text: str, language: str | None) -> bool:
    # A few words, such as "Great!", do not tell their language. Plain letters rule out most of the others.
    is_readable = language in _LANGUAGES if language else any(map(str.isalpha, text)) and _has_plain_letters(text)
    return is_readable and count_tokens(text) <= _MAX_TOKENS


def _has_plain_letters(text: str) -> bool:
    return all(character.isascii() for character in text if character.isalpha())


def _sample(texts: Sequence[str]) -> list[str]:
    shortened = [text[:_MAX_QUOTE_CHARS] for text in texts]
    return shortened[: bisect_right(list(accumulate(map(len, shortened))), _MAX_SAMPLE_CHARS)]
