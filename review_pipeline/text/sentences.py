"""Where the sentences of a review start and end."""

import re
from collections.abc import Iterator

from sentencex import segment

Span = tuple[int, int]

# A longer run without punctuation is cut between words, so that the work per sentence stays bounded.
MAX_SENTENCE_CHARS = 2000

# Reviews break sentences in ways that edited prose does not: a line break, a tag, a stop with no space after it.
_BREAK = re.compile(r"[\n\r\u2028\u2029]|<(?i:br)\s?/?>|[.!?](?<=[^\W\d_]{2}.)[.!?]{0,9}(?=[^\W\d_]{2}|I\b)")
_ADDRESS_TAIL = re.compile(r"(?:com|org|net|edu|gov|info|biz|io|co|uk|ca|de|fr|js)\b|[\w.-]{1,60}(?:\.com\b|[@/])")
_ABBREVIATION = re.compile(
    r"\b(?:drs?|dra|dott|mrs?|ms|mme|sra?|prof|st|appts?|apt|approx|dept|vs|bzw|www)\.\s*\Z", re.IGNORECASE
)
_INNER_STOP = re.compile(r"[.!?…。！？؟।۔։።]\W*\w")
_WORDS_UP_TO_LIMIT = re.compile(rf"(?s).{{1,{MAX_SENTENCE_CHARS}}}(?!\S)|.{{{MAX_SENTENCE_CHARS}}}")


def split_sentences(text: str) -> list[Span]:
    """The start and end of each sentence, in order, without the space around it."""
    spans: list[Span] = []
    for start, end in _lines(text):
        if end - start <= MAX_SENTENCE_CHARS:
            _add_sentences(spans, text, start, end)
        else:
            found: list[Span] = []
            _add_sentences(found, text, start, end)
            pieces = (piece for span in found for piece in _WORDS_UP_TO_LIMIT.finditer(text, *span))
            spans += [trim(text, *piece.span()) for piece in pieces if piece[0].strip()]
    return spans


def trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end].lstrip()
    start = end - len(piece)
    return start, start + len(piece.rstrip())


def _lines(text: str) -> Iterator[Span]:
    start = 0
    for found in _BREAK.finditer(text):
        if found[0][0] not in ".!?":
            yield start, found.start()
        elif _ends_in_abbreviation(text, found.end()) or _ADDRESS_TAIL.match(text, found.end()):
            continue
        else:
            yield start, found.end()
        start = found.end()
    yield start, len(text)


def _add_sentences(spans: list[Span], text: str, start: int, end: int) -> None:
    line = text[start:end]
    if _INNER_STOP.search(line):
        position = start
        for sentence in segment("en", line):
            position = max(position, text.find(sentence, position, end)) + len(sentence)
            if position < end and sentence.strip() and not _ends_in_abbreviation(text, position):
                spans.append(trim(text, start, position))
                start = position
    last = trim(text, start, end)
    if last[0] < last[1]:
        spans.append(last)


def _ends_in_abbreviation(text: str, end: int) -> bool:
    return _ABBREVIATION.search(text, max(0, end - 10), end) is not None
