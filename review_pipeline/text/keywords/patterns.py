"""Users' regular expressions. They run on RE2, which cannot backtrack, so none can hang a run."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import re2

from review_pipeline.text.sentences import Span, trim
from review_pipeline.text.words import plain, splits_word

MAX_PATTERN_CHARS = 1000
_MAX_PROGRAM_SIZE = 5000

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\]){0,200}\]|.", re.DOTALL)
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}]")
# The signs of $100, 100$, 5*, 18+, A+ and C++, which nobody means as a pattern.
_EVERYDAY_SIGN = re.compile(r"\$(?= ?\d)|(?<=\d)[$*]|\b(?:[^\W\d]|\d+)\++(?!\S)")
_QUANTIFIERS = ("?", "*", "+", "{")
# RE2's \w knows only ASCII, and its \pL compiles to over a thousand instructions.
_LETTERS = r"\w\x{C0}-\x{1FFF}"


def split_terms(cell: str) -> tuple[str, ...]:
    """The parts between each `|`, comma or semicolon that is not escaped or inside brackets."""
    terms: list[list[str]] = [[]]
    depth = 0
    tokens = _TOKEN.findall(cell)
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        depth += (token in "({") - (token in ")}")
        is_in_number = before.isdigit() and after.isdigit()
        lists_words = token in ",;，；、" and not is_in_number and after not in _QUANTIFIERS
        if (token in "|\r\n" or lists_words) and depth <= 0:
            terms.append([])
        else:
            terms[-1].append(token)
    return tuple(dict.fromkeys(term for parts in terms if (term := "".join(parts).strip())))


def is_pattern(term: str) -> bool:
    rest, everyday_count = _EVERYDAY_SIGN.subn("", term)
    return _SPECIAL.search(rest.replace(".", "") if everyday_count else rest) is not None


class Pattern:
    """Finds whole words in any case. Raises ValueError, with the reason, for a pattern that cannot be used."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_PATTERN_CHARS:
            raise ValueError(f"it is longer than {MAX_PATTERN_CHARS:,} characters")
        _compile(source)
        tokens = _TOKEN.findall(plain(source))
        # Whole words are checked for every script below, while RE2's \b would refuse "café".
        tokens = tokens[tokens[0] == r"\b" : len(tokens) - (tokens[-1] == r"\b")]
        # The end of a sentence is never followed by a digit, so that `$` is a price's.
        tokens = [
            r"\$" if token == "$" and (after.isdigit() or after in (r"\d", "[0-9]")) else token
            for token, after in zip(tokens, [*tokens[1:], ""], strict=False)
        ]
        self.expression = "".join(map(_for_any_alphabet, tokens))
        self._anywhere = _compile(self.expression)
        if self._anywhere.programsize > _MAX_PROGRAM_SIZE:
            raise ValueError("it repeats too much")

    def find(self, sentence: str) -> Iterator[Span]:
        position = 0
        while position < len(sentence) and (found := self._anywhere.search(sentence, position)):
            start, end = trim(sentence, *found.span())
            if splits_word(sentence, end) and (whole := self._to_word_end.match(sentence, found.start())):
                start, end = trim(sentence, *whole.span(1))
            if start < end and not splits_word(sentence, start) and not splits_word(sentence, end):
                yield start, end
                position = end
            else:
                position = found.start() + 1
                while splits_word(sentence, position):
                    position += 1

    @cached_property
    def _to_word_end(self) -> Any:
        closed = self.expression + (r"\E" if self.expression.rfind(r"\Q") > self.expression.rfind(r"\E") else "")
        return _compile(f"({closed})(?:[^{_LETTERS}]|$)")


class PatternSet:
    """Tells in one pass which of many patterns are worth running on a sentence."""

    _GROUP_SIZE = 20_000  # Instructions; keeps each automaton within its memory.

    def __init__(self, patterns: list[Pattern]) -> None:
        self._groups: list[tuple[int, Any]] = []
        size = self._GROUP_SIZE
        for index, pattern in enumerate(patterns):
            if size >= self._GROUP_SIZE:
                self._groups.append((index, re2.Set.SearchSet(_options(max_bytes=32 << 20))))
                size = 0
            self._groups[-1][1].Add(pattern.expression)
            size += pattern._anywhere.programsize
        for _, group in self._groups:
            group.Compile()

    def candidates(self, sentence: str) -> list[int]:
        return [first + index for first, group in self._groups for index in group.Match(sentence) or ()]


def _for_any_alphabet(token: str) -> str:
    if token.startswith("["):
        return re.sub(r"\\.", lambda escape: _LETTERS if escape[0] == r"\w" else escape[0], token)
    return {r"\w": f"[{_LETTERS}]", r"\W": f"[^{_LETTERS}]"}.get(token, token)


def _options(max_bytes: int) -> Any:
    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    options.max_mem = max_bytes
    return options


def _compile(expression: str) -> Any:
    try:
        return re2.compile(expression, _options(max_bytes=1 << 20))
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None
