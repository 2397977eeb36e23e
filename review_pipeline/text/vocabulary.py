"""What is known of words outside reviews: where they break, which are filler, and how common they are."""

import gzip
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import msgpack
import regex
import stopwordsiso
import wordfreq
from icu4py.breakers import WordBreaker

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = regex.compile(f"[{_UNSPACED}]")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['-][\p{L}\p{M}\p{N}]+)*|\S")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_UNLISTED_FREQUENCY = 1e-6  # The short lists stop here.
_GRAMMAR_FREQUENCY = 3.5e-4


def split_words(line: str) -> Iterator[str]:
    """Words and punctuation marks, in order."""
    for word in _WORD.findall(line):
        if not word.isascii() and UNSPACED.search(word):
            yield from WordBreaker(word, "und")
        else:
            yield word


@dataclass(frozen=True)
class Vocabulary:
    """Takes words in lower case."""

    stop_words: frozenset[str]
    frequencies: Mapping[str, float]
    simplified: Mapping[int, str]  # Both libraries list Chinese in simplified characters only.

    def frequency(self, word: str) -> float:
        """The word's share of everyday language."""
        return self.frequencies.get(word.translate(self.simplified).casefold(), _UNLISTED_FREQUENCY)

    def is_filler(self, word: str) -> bool:
        """Says nothing alone."""
        return len(word) < 2 or word.translate(self.simplified) in self.stop_words or self.is_grammar(word)

    def is_grammar(self, word: str) -> bool:
        """Cannot start or end a phrase. Stop lists also hold words that can, such as "front" and "room"."""
        is_letter = len(word) < 2 and not UNSPACED.match(word)
        if is_letter or not word[0].isalpha() or "'" in word or _HIRAGANA.fullmatch(word):
            return True
        listed = word.translate(self.simplified)
        if listed not in self.stop_words:
            return bool(UNSPACED.match(word)) and self.stop_words.issuperset(listed)
        return not (len(word) > 3 and _UNLISTED_FREQUENCY < self.frequency(word) < _GRAMMAR_FREQUENCY)


@lru_cache(maxsize=64)
def vocabulary(language: str) -> Vocabulary:
    """Empty for a language that the libraries lack."""
    listed = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}.get(language, language)
    is_listed = listed in wordfreq.available_languages("small")
    return Vocabulary(
        frozenset(stopwordsiso.stopwords("no" if listed == "nb" else language)),
        wordfreq.get_frequency_dict(listed, "small") if is_listed else {},
        _simplified_chinese() if language == "zh" else {},
    )


@cache
def _simplified_chinese() -> Mapping[int, str]:
    # wordfreq.chinese holds this map too, but importing it needs a segmenter that we do not use.
    packed = (Path(wordfreq.DATA_PATH) / "_chinese_mapping.msgpack.gz").read_bytes()
    mapping: Mapping[int, str] = msgpack.unpackb(gzip.decompress(packed), strict_map_key=False)
    return mapping
