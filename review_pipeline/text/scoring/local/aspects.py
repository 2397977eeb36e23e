"""Which aspects a review speaks of, and how.

The clause models know a set of topics. An aspect with the name of one is found by the models; any other by the meaning
of its description, and by its name. The user's words count for both.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from review_pipeline.text.keywords.matcher import Keyword, KeywordMatcher
from review_pipeline.text.keywords.patterns import is_pattern
from review_pipeline.text.lists.aspects import shipped_aspects
from review_pipeline.text.meanings import Vectors
from review_pipeline.text.scoring.local.own_topics import OwnTopics
from review_pipeline.text.scoring.local.passages import is_easily_misread
from review_pipeline.text.scoring.local.weights import TOPICS
from review_pipeline.text.scoring.models import Aspect, AspectOpinion, Label, Passage
from review_pipeline.text.sentences import Span, split_sentences

_OTHER_NAMES = {
    "price": ("price and billing", "prices", "pricing", "billing", "cost", "costs", "value", "value for money"),
    "waiting": ("wait", "wait time", "wait times", "waiting time", "waiting times"),
    "scheduling": ("appointments", "booking"),
    "staff": ("team", "employees"),
    "cleanliness": ("hygiene",),
    "facilities": ("facility", "premises"),
    "food": ("food and drink", "food and drinks"),
    "service": ("customer service",),
    "ambience": ("ambiance", "atmosphere"),
}
# An aspect is mixed when it has both a sure praise and a sure complaint, and neither side has twice the weight.
_SURE = 0.6
# How sure a topic must be for any opinion, and for a complaint. The models are quick to see the broad ones.
_NARROW_BARS, _BROAD_BARS = (0.5, 0.65), (0.6, 0.85)
_BROAD_TOPICS = ("staff", "food", "service", "price", "ambience")
_LEANS_NEGATIVE = -0.1


class _Evidence(NamedTuple):
    span: Span
    label: Label
    weight: float


class AspectReader:
    def __init__(self, aspects: Sequence[Aspect], meanings_of: Callable[[Sequence[str]], Vectors]) -> None:
        self._topics = {aspect.name: _topic_of(aspect) for aspect in aspects}
        self._bars = {
            name: _BROAD_BARS if topic in _BROAD_TOPICS else _NARROW_BARS for name, topic in self._topics.items()
        }
        own = [aspect for aspect in aspects if not self._topics[aspect.name]]
        self._own = OwnTopics(own, meanings_of, _shipped_names()) if own else None
        words = [
            Keyword(word, aspect.name, (word,) if is_pattern(word) else _other_number(word))
            for aspect in aspects
            for word in aspect.words
        ]
        self._words = KeywordMatcher(
            [*words, *(Keyword(each.name, each.name, _other_number(each.name)) for each in own)]
        )

    def read(self, text: str, passages: Sequence[Passage]) -> tuple[AspectOpinion, ...]:
        """The text's opinion of each aspect that it speaks of, in the order of the aspect list."""
        evidence: dict[str, list[_Evidence]] = {name: [] for name in self._topics}
        sentence_starts = {start for start, _ in split_sentences(text)}
        is_wary = is_easily_misread(text)
        named = [self._aspects_in(text[passage.start : passage.end], passage) for passage in passages]
        for index, (passage, aspects) in enumerate(zip(passages, named, strict=True)):
            verdict = passage
            # "I had the salmon, but never again": the verdict may follow, in a clause that names nothing.
            if passage.label == "neutral" and passage.score >= _LEANS_NEGATIVE and named[index + 1 : index + 2] == [{}]:
                following = passages[index + 1]
                if following.label != "neutral" and following.start not in sentence_starts:
                    verdict = following
            for name, certainty in aspects.items():
                if not (is_wary and self._is_doubtful_complaint(name, certainty, verdict)):
                    found = _Evidence((passage.start, verdict.end), verdict.label, certainty * abs(verdict.score))
                    evidence[name].append(found)
        return tuple(_opinion(name, text, found) for name, found in evidence.items() if found)

    def _is_doubtful_complaint(self, aspect: str, certainty: float, verdict: Passage) -> bool:
        if verdict.label != "negative":
            return verdict.label == "neutral" and verdict.score < _LEANS_NEGATIVE
        return certainty < self._bars[aspect][1]

    def _aspects_in(self, clause: str, passage: Passage) -> dict[str, float]:
        chances = {name: passage.topics.get(topic, 0) for name, topic in self._topics.items() if topic}
        found = {name: chance for name, chance in chances.items() if chance > self._bars[name][0]}
        by_meaning = self._own.found_in(clause, passage) if self._own else {}
        return found | by_meaning | {mention.category: 1.0 for mention in self._words.find(clause)}


def _opinion(aspect: str, text: str, evidence: list[_Evidence]) -> AspectOpinion:
    ranked = sorted(evidence, key=lambda item: -item.weight)
    praise, complaints = ([item for item in ranked if item.label == label] for label in ("positive", "negative"))
    weaker, stronger = sorted((praise, complaints), key=_total)
    are_both_sure = praise and complaints and min(praise[0].weight, complaints[0].weight) > _SURE
    if are_both_sure and 2 * _total(weaker) > _total(stronger):
        # The complaint is quoted, as it is what an owner can act on.
        return AspectOpinion(aspect, "mixed", text[slice(*complaints[0].span)])
    best = (stronger or ranked)[0]
    return AspectOpinion(aspect, best.label, text[slice(*best.span)])


def _total(evidence: list[_Evidence]) -> float:
    return sum(item.weight for item in evidence)


def _topic_of(aspect: Aspect) -> str | None:
    """The models' topic for an aspect: by its name, or for a renamed shipped one, by its description."""
    for name in (aspect.name, _shipped_names().get(aspect.description, "")):
        spelling = name.casefold().replace("_", " ").replace("&", "and")
        for topic in TOPICS:
            if spelling == topic or spelling in _OTHER_NAMES.get(topic, ()):
                return topic
    return None


@cache
def _shipped_names() -> dict[str, str]:
    return {aspect.description: aspect.name for aspects in shipped_aspects() for aspect in aspects}


def _other_number(word: str) -> tuple[str, ...]:
    """The plural of a singular and the singular of a plural. A guess that is no word matches nothing."""
    word = word.lower()
    if is_pattern(word) or len(word) < 3:
        return ()
    if word.endswith("ies"):
        return word[:-1], f"{word[:-3]}y"
    if word.endswith(("ss", "x", "ch", "sh")):
        return (f"{word}es",)
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-1], word[:-2]
    if word.endswith("s"):
        return (word[:-1],) if len(word) > 3 else ()
    return (f"{word}s", f"{word[:-1]}ies") if word.endswith("y") else (f"{word}s",)
