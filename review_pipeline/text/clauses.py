"""The parts of a sentence that can each hold an opinion of their own."""

import re
from functools import lru_cache

from review_pipeline.text.sentences import Span, split_sentences, trim

_JOINT = re.compile(r"[;，；]|,?\s(?:but|however|although|though|yet)\b,?|,\sand\b", re.IGNORECASE)


@lru_cache(maxsize=64)
def split_clauses(text: str) -> tuple[Span, ...]:
    spans = []
    for start, end in split_sentences(text):
        for joint in _JOINT.finditer(text, start, end):
            spans.append(trim(text, start, joint.start()))
            start = joint.end()
        spans.append(trim(text, start, end))
    return tuple(span for span in spans if span[0] < span[1])


def clause_at(text: str, start: int, end: int) -> str:
    """The clause that holds text[start:end], or the run of clauses if it crosses several."""
    touched = [span for span in split_clauses(text) if span[0] < end and start < span[1]]
    return text[min(start, touched[0][0]) : max(end, touched[-1][1])] if touched else text[start:end]
