"""Where words break. Chinese, Japanese and Thai do not mark it, so the likeliest run of everyday words is taken."""

import math
from collections.abc import Iterator
from itertools import accumulate

import regex

from review_pipeline.text.vocabulary import UNSPACED, Vocabulary, vocabulary

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['-][\p{L}\p{M}\p{N}]+)*|\S")
# Katakana spells loan words, which the lists often lack, so a run of it stays whole.
_ONE_SCRIPT = regex.compile(
    r"(?P<thai>\p{Thai}+)|(?P<han>[\p{Han}\p{Hiragana}]+)|[\p{Katakana}ー]+"
    r"|[^\p{Thai}\p{Han}\p{Hiragana}\p{Katakana}ー]+"
)
# A character, with the Thai vowels and marks that cannot be parted from it.
_UNIT = regex.compile(r"[เ-ไ]?.[\p{M}ะาำ]*")
_MAX_WORD_UNITS = 10
_UNKNOWN_FREQUENCY = 1e-9


def split_words(line: str, language: str) -> Iterator[str]:
    """Words and punctuation marks, in order."""
    for word in _WORD.findall(line):
        if word.isascii() or not UNSPACED.search(word):
            yield word
            continue
        for run in _ONE_SCRIPT.finditer(word):
            if run["thai"]:
                yield from _likeliest_words(run[0], vocabulary("th"))
            elif run["han"]:
                yield from _likeliest_words(run[0], vocabulary("ja" if language == "ja" else "zh"))
            else:
                yield run[0]


def _likeliest_words(run: str, known: Vocabulary) -> list[str]:
    listed = run.translate(known.simplified)
    edges = [0, *accumulate(map(len, _UNIT.findall(run)))]
    best = {0: (0.0, 0)}  # By edge: the log likelihood of the text up to it, and where its last word starts.
    for count, end in enumerate(edges[1:], start=1):
        starts = edges[max(0, count - _MAX_WORD_UNITS) : count]
        best[end] = max(
            (best[start][0] + math.log(frequency or _UNKNOWN_FREQUENCY), start)
            for start in starts
            if (frequency := known.frequencies.get(listed[start:end])) or start == starts[-1]
        )
    words, end = [], len(run)
    while end:
        words.append(run[best[end][1] : end])
        end = best[end][1]
    return words[::-1]
