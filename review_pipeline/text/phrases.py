"""The words, phrases and names that set a place's reviews apart from everyday language."""

import calendar
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import ftfy
from ahocorasick_rs import AhoCorasick

from review_pipeline.text.vocabulary import UNSPACED, Vocabulary, vocabulary
from review_pipeline.text.word_breaks import split_words

MAX_PHRASES = 60
_MAX_NAMES = 15
_MIN_REVIEWS = 2
_MIN_LIFT = 4  # Times more frequent than in everyday language.
_MIN_COHESION = 0.2  # Of the reviews that hold a phrase's rarer end, those that hold the phrase.
_ABSORBED = 0.65  # Of the reviews that hold a phrase, those that hold one longer phrase around it.

_SHORT_TITLES = ("dr", "dra", "dre", "mr", "mrs", "ms", "mme", "sr", "sra", "prof", "dott")
_TITLES = {*_SHORT_TITLES, "doctor", "nurse", "miss", "chef", "herr", "frau", "docteur", "madame", "monsieur"}
_TITLE_DOT = re.compile(rf"\b({'|'.join(_SHORT_TITLES)})\. ?", re.IGNORECASE)
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|dell|all|un)'(?=\w\w)|'s$", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\n|<br ?/?>", re.IGNORECASE)
_SPACES = re.compile(r"[^\S\n]+")
# A town or a brand follows these far more often than a person does.
_BEFORE_A_THING = {"in", "at", "the", "a", "on", "near", "en", "le", "la", "du", "au", "à", "de", "el", "i", "på"}
_BEFORE_A_PERSON = {"thanks", "to", "you", "with", "for", "by", "named", "saw", "merci", "avec", "gracias", "con"}
_AFTER_A_PERSON = {"was", "is", "at", "has", "made", "took", "did", "gave", "went", "who", "for", "est"}
_SENTENCE_ENDS = {".", "!", "?", ":"}
_RARE = 4e-6
_DATES = {name.lower() for name in (*calendar.day_name, *calendar.month_name)}
_NOT_TOPICS = _TITLES | _DATES
_CAPITALISES_NOUNS = ("de", "lb")

_Words = tuple[str, ...]


class KeyPhrase(NamedTuple):
    phrase: str
    review_count: int
    is_name: bool


def key_phrases(texts: Sequence[str], languages: Sequence[str | None], place_name: str = "") -> list[KeyPhrase]:
    """Most frequent first. A text of unknown language is taken to be in the commonest one."""
    spoken = Counter(language for language in languages if language)
    usual = min(spoken, key=lambda language: (-spoken[language], language), default="en")
    by_language: dict[str, list[str]] = defaultdict(list)
    for text, language in zip(texts, languages, strict=True):
        by_language[language or usual].append(text)

    merits: Counter[str] = Counter()
    names: set[str] = set()
    for language, group in sorted(by_language.items()):
        if len(group) >= _MIN_REVIEWS:
            tally = _Tally(group, language, place_name)
            for phrase, merit, is_name in tally.candidates():
                # One language's word may be another's filler, and counts run over every text.
                if not vocabulary(usual).is_grammar(phrase) or language == usual or " " in phrase:
                    merits[phrase] += merit
                    names.update([phrase] * is_name)

    ranked = sorted(merits, key=lambda phrase: (-merits[phrase], phrase))
    chosen = [phrase for phrase in ranked if phrase in names][:_MAX_NAMES]
    chosen += [phrase for phrase in ranked if phrase not in names][: MAX_PHRASES - len(chosen)]
    return [
        KeyPhrase(_as_name(phrase) if phrase in names else phrase, count, phrase in names)
        for phrase, count in count_phrases(chosen, texts).items()
    ]


def count_phrases(phrases: Iterable[str], texts: Sequence[str]) -> dict[str, int]:
    """How many texts hold each phrase, most first; only those in two or more."""
    ranked = sorted(find_phrases(phrases, texts).items(), key=lambda item: (-len(item[1]), item[0]))
    return {phrase: len(found) for phrase, found in ranked if len(found) >= _MIN_REVIEWS}


def find_phrases(phrases: Iterable[str], texts: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the texts that hold each phrase as whole words, in any letter case."""
    spellings = {_fold(phrase).strip(): phrase.strip() for phrase in sorted(phrases) if phrase.strip()}
    if not spellings:
        return {}
    finder, spelt = AhoCorasick(list(spellings)), list(spellings.values())
    found: dict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(map(_fold, texts)):
        matches = finder.find_matches_as_indexes(text, overlapping=True)
        for phrase in {spelt[at] for at, start, end in matches if _is_edge(text, start) and _is_edge(text, end)}:
            found[phrase].append(position)
    return dict(found)


class _Tally:
    """The candidates in texts of one language."""

    def __init__(self, texts: Sequence[str], language: str, place_name: str) -> None:
        self.language = language
        self.vocabulary: Vocabulary = vocabulary(language)
        self.own_words = frozenset(split_words(_fold(place_name), language))
        self.capitals_tell = language not in _CAPITALISES_NOUNS
        self.reviews: Counter[_Words] = Counter()
        self.uses: Counter[str] = Counter()
        # Uses where a capital means something: all, those with one, and how those read.
        self.telling_uses: Counter[str] = Counter()
        self.capitalised: Counter[str] = Counter()
        self.as_thing: Counter[str] = Counter()
        self.as_person: Counter[str] = Counter()
        self.titled: Counter[str] = Counter()
        self.surroundings: dict[_Words, set[tuple[str, str]]] = defaultdict(set)
        self._can_be_end: dict[str, bool] = {}
        for text in texts:
            self.reviews.update({words for line in _LINE_BREAK.split(_tidy(text)) for words in self._read(line)})

    def _read(self, line: str) -> Iterator[_Words]:
        written = [_ELISION.sub("", word) if "'" in word else word for word in split_words(line, self.language)]
        words = [word.lower() for word in written]
        self.uses.update(words)
        for word in set(words).difference(self._can_be_end):
            self._can_be_end[word] = word in _TITLES or not self.vocabulary.is_grammar(word)
        ends = [self._can_be_end[word] for word in words]
        padded = [".", *words, "."]
        for at, word in enumerate(words):
            if not ends[at]:
                continue
            yield (word,)
            self._note_capital(written, padded, at)
            for first in (at - 1, at - 2):
                if first >= 0 and ends[first] and words[at - 1][:1].isalpha():
                    phrase, around = tuple(words[first : at + 1]), (padded[first], padded[at + 2])
                    self.surroundings[phrase].add(around)
                    yield phrase

    def _note_capital(self, written: Sequence[str], padded: Sequence[str], at: int) -> None:
        before, word, after = padded[at : at + 3]
        is_acting = after in _AFTER_A_PERSON or after.endswith("ed")
        # Any word has a capital at the start, but a rare one that acts ("Tessa was", "Tessa sorted") is still a sign.
        if before in _SENTENCE_ENDS and not (is_acting and self.vocabulary.frequency(word) <= _RARE):
            return
        self.telling_uses[word] += 1
        if written[at][0].isupper() and not written[at].isupper():
            self.capitalised[word] += 1
            is_second_part = at > 1 and written[at - 1].istitle() and before not in _TITLES
            self.as_thing[word] += before in _BEFORE_A_THING or is_second_part
            self.as_person[word] += is_acting or before in _BEFORE_A_PERSON
            self.titled[word] += before in _TITLES

    def _stands_alone(self, words: _Words) -> bool:
        """Otherwise it is a fragment of one sentence that several reviews repeat."""
        surroundings = self.surroundings[words]
        return len(surroundings) > 1 or not any(word.isalpha() for around in surroundings for word in around)

    def candidates(self) -> Iterator[tuple[str, int, bool]]:
        """Each phrase, its merit, and whether it is a name."""
        total = self.uses.total()
        merits = {
            words: merit
            for words, count in self.reviews.items()
            if count >= _MIN_REVIEWS and (merit := self._merit(words, total))
        }
        absorbed = {
            part
            for words in merits
            for part in {words[:1], words[-1:], words[:2], words[1:]} - {words, ()}
            if self.reviews[words] >= _ABSORBED * self.reviews[part]
        }
        absorbed |= {words[1:] for words in merits if len(words) == 2 and self._is_name(words)}
        for words in merits.keys() - absorbed:
            if (plural := (*words[:-1], words[-1] + "s")) in merits:
                absorbed.add(min(plural, words, key=self.reviews.__getitem__))
        for words in merits.keys() - absorbed:
            yield _joined(words), merits[words], self._is_name(words)

    def _merit(self, words: _Words, total: int) -> int:
        count = self.reviews[words]
        if self._is_name(words):
            return count
        telling = [word for word in words if not self.vocabulary.is_filler(word) and word not in _NOT_TOPICS]
        if len(words) == 2 and count >= 0.7 * max(self.reviews[(word,)] for word in words):
            telling = telling or list(words)
        if not telling or self.own_words.issuperset(words) or words[-1] in _TITLES - {"doctor", "nurse", "chef"}:
            return 0
        lift = max(self.uses[word] / total / self.vocabulary.frequency(word) for word in telling)
        if lift < _MIN_LIFT:
            return 0
        if len(words) > 1:
            is_loose = count < _MIN_COHESION * min(self.reviews[words[:1]], self.reviews[words[-1:]])
            if is_loose or not self._stands_alone(words):
                return 0
            if any(self._is_name((word,)) or word in _SHORT_TITLES for word in words):
                return 0
        # A phrase tells more than a word, and is rarer.
        return round(100 * count * min(math.log10(lift), 2) * (2.5 if len(words) > 1 else 1))

    def _is_name(self, words: _Words) -> bool:
        word = words[-1]
        capitals = self.capitalised[word]
        if not capitals or capitals < 0.75 * self.telling_uses[word] or word in _TITLES:
            return False
        if len(words) > 1:
            return len(words) == 2 and words[0] in _TITLES and self.titled[word] > 0
        if self.vocabulary.is_filler(word) or word in _DATES:
            return False
        is_used_as_one = self.as_thing[word] < 0.25 * capitals and self.as_person[word] >= 0.2 * capitals
        return self.titled[word] > 0 or (
            self.capitals_tell and is_used_as_one and capitals >= 2 and word not in self.own_words
        )


def _tidy(text: str) -> str:
    text = text.replace("’", "'")
    if not text.isascii():
        text = unicodedata.normalize("NFC", ftfy.fix_encoding(text))  # Some exports arrive garbled.
    return _SPACES.sub(" ", _TITLE_DOT.sub(r"\1 ", text))


def _fold(text: str) -> str:
    return _tidy(text).lower()


def _is_edge(text: str, at: int) -> bool:
    """Whether a word may start or end here. In an unspaced script it may anywhere."""
    pair = text[max(at - 1, 0) : at + 1]
    if pair.isascii():
        return len(pair) < 2 or not pair.isalnum()
    is_joined = len(pair) == 2 and all(unicodedata.category(character)[0] in "LMN" for character in pair)
    return not is_joined or bool(UNSPACED.search(pair))


def _joined(words: _Words) -> str:
    return ("" if all(map(UNSPACED.match, words)) else " ").join(words)


def _as_name(phrase: str) -> str:
    return " ".join(word.title() + "." * (word in _SHORT_TITLES) for word in phrase.split())
