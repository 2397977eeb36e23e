"""The language that a text is written in.

Letter patterns settle a sentence or more. They cannot tell "Rude staff" from Danish, so a few words are looked up in
word lists instead.
"""

import math
import re
from collections.abc import Mapping
from functools import cache, lru_cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from review_pipeline.text.words import plain

# Every language listed lowers the accuracy for the others, so dialects and dead languages are left out.
_LANGUAGES = re.findall(
    r"\w+",
    "af am ar az be bg bn bs ca cs cy da de el en es et eu fa fi fr gu he hi hr hu hy id is it ja ka kk km kn ko lo lt "
    "lv mk ml mn mr ms my ne nl no pa pl pt ro ru si sk sl sq sr sv sw ta te th tl tr uk ur vi zh",
)
# Far more reviews are in these than in the neighbours that they are mistaken for.
_HEAD_START = {"ru": 3, "ar": 3, "hi": 3, "zh": 2}
_ALWAYS_LOOKED_UP = ("en", "es", "fr", "de", "it", "pt", "nl")
_LOOKED_UP_IF_GUESSED = {"no": "nb", "da": "da", "sv": "sv", "pl": "pl", "tr": "tr", "id": "id", "fi": "fi"}
_NOT_PROSE = re.compile(r"<br ?/?>|https?://\S+|[^\w\s'.,!?\u0900-\u0dff\u0e00-\u0eff]|[\d_]", re.IGNORECASE)
_LATIN_WORD = re.compile(r"[a-zß-ɏḀ-ỿ]+(?:'[a-z]+)?")
_SAMPLE_CHARS = 2000
_FEW_WORDS = 6
_UNLISTED_FREQUENCY = 2e-7
# Odds by which the words must favour another language. English borrows freely, and names belong to no language.
_ODDS_TO_LEAVE_ENGLISH = 12
_ODDS_TO_NAME_ENGLISH = 3


@lru_cache(maxsize=1024)
def detect_language(text: str) -> str | None:
    """An ISO 639-1 code, or None where the text does not tell: "👍", "Super!"."""
    sample = _NOT_PROSE.sub(" ", plain(text[:_SAMPLE_CHARS])).lower()
    letter_count = sum(map(str.isalpha, sample))
    if not letter_count:
        return None
    guess, probability = max(_identifier().rank(sample), key=lambda pair: pair[1] * _HEAD_START.get(pair[0], 1))
    words = _LATIN_WORD.findall(sample)
    is_latin = sum(map(len, words)) > letter_count * 0.75
    if not is_latin and probability > 0.05 and guess != "en":
        return str(guess)
    if probability > (0.6 if len(words) > _FEW_WORDS else 0.9):
        return str(guess)
    return _by_word_lists(words, guess, probability)


def _by_word_lists(words: list[str], guess: str, probability: float) -> str | None:
    candidates = [*_ALWAYS_LOOKED_UP, *({guess} & _LOOKED_UP_IF_GUESSED.keys())]
    scores = {
        language: sum(math.log(_frequencies(language).get(word, _UNLISTED_FREQUENCY)) for word in words)
        for language in candidates
    }
    english = scores.pop("en")
    rival = max(scores, key=scores.__getitem__)
    is_listed = sum(word in _frequencies("en") or word in _frequencies(rival) for word in words) > len(words) / 2
    if not is_listed:
        return guess if len(words) > 1 and probability > 0.3 else None
    if scores[rival] - english > math.log(_ODDS_TO_LEAVE_ENGLISH):
        return rival
    return "en" if english - scores[rival] > math.log(_ODDS_TO_NAME_ENGLISH) else None


def _frequencies(language: str) -> Mapping[str, float]:
    from wordfreq import get_frequency_dict  # Slow to import, and cached by the library.

    frequencies: Mapping[str, float] = get_frequency_dict(_LOOKED_UP_IF_GUESSED.get(language, language), "small")
    return frequencies


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LANGUAGES)
    return identifier
