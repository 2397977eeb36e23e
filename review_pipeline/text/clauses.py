"""The parts of a sentence that can each hold an opinion of their own.

A contrast ("but") always separates two. A comma or an "and" does only where both sides say something, so that
"the food, wine and service were great" stays whole while "great food, slow service" is cut.
"""

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache

from review_pipeline.text.sentences import Span, split_sentences, trim


def _any_of(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


_CONTRAST = _any_of("but however although whereas except aber jedoch mais cependant pero porém però maar но")
# These are contrasts only after a comma; elsewhere they are other words.
_CONTRAST_AFTER_COMMA = _any_of("though yet while ma mas men ale")
_JOINT = re.compile(
    rf"(?P<firm>[;；，]|但是|可是|不過|不过|\beven though\b|,\s?{_CONTRAST_AFTER_COMMA}"
    rf"|(?:,\s?)?(?<!nothing )(?<!anything )(?<!help )(?<!everything ){_CONTRAST},?)"
    r"|(?:,(?!\d)|\s[-–]{1,3}\s|--|—|\.{2,9}|…|:\s)(?:\s?(?:and|so|plus)\b)?|\s(?:and|&)\s(?!\d)",
    re.IGNORECASE,
)

_PRONOUN = _any_of("i we he she they you everyone everybody everything nobody")
_VERB = _any_of(
    r"is are was were has have had does did will would could can \w+n['’]t \w+['’](?:re|m|ve|ll) (?:it|that)['’]s "
    r"seem(?:s|ed)? look(?:s|ed) tast(?:es|ed) feels felt took takes came comes made makes gave got went kept said told"
)
_JUDGEMENT = _any_of(
    "good great excellent amazing awesome fantastic wonderful outstanding superb perfect best nice lovely beautiful "
    "friendly helpful kind caring gentle professional attentive knowledgeable clean spotless modern cozy comfortable "
    "quick fast prompt short easy convenient fair reasonable affordable cheap decent delicious tasty fresh generous "
    "huge bad poor terrible horrible awful worst lousy mediocre rude unfriendly unprofessional dirty filthy slow long "
    "high expensive overpriced outrageous loud noisy cold bland small tiny limited"
)
_DEGREE = _any_of("very really super so too extremely pretty quite always a an the")
_DEPENDENT = _any_of(
    "it its which who that this when if because as even also then now to with in for at on of about and not never ever "
    "always enough matter so"
)
_NOUN = rf"(?!{_JUDGEMENT}|{_DEGREE}|{_DEPENDENT}|{_VERB}|\w+ly\b)\b\w+"
# Opinions without a verb: "very fair prices", "no wait", "staff very friendly".
_VERDICT = rf"(?:{_DEGREE}\s){{0,3}}(?:{_JUDGEMENT}|\bno)\s{_NOUN}|{_NOUN}\s(?:{_DEGREE}\s){{0,3}}{_JUDGEMENT}(?!\s\w)"
_SUBJECT = rf"(?!{_VERB}|\w+(?:ed|ly)\b)(?:(?!{_DEPENDENT}|{_PRONOUN})[\w.'’-]+\s){{1,4}}"
_SAYS_SOMETHING = re.compile(rf"{_VERB}|{_PRONOUN}\s\w|{_VERDICT}|\w\s\w{{3,}}ed\s\w", re.IGNORECASE)
_STARTS_STATEMENT = re.compile(
    rf"\s*(?:{_PRONOUN}|{_VERDICT}|{_SUBJECT}{_VERB}|(?:the|our|my)\s(?:\w+\s){{1,2}}(?:\w{{3,}}ed\b|{_JUDGEMENT}))",
    re.IGNORECASE,
)
_AWAITS_MAIN_CLAUSE = re.compile(rf"\s*{_any_of('if when after before since because as once')}[^,]*$", re.IGNORECASE)
# "I was nervous, but it was fine" is one opinion: cut in two, the fear would count as a complaint.
_FEAR = re.compile(
    _any_of(
        r"nervous anxious anxiety scared afraid terrified frightened worried apprehensive dread\w* skeptical hesitant"
    ),
    re.IGNORECASE,
)
_WORD = re.compile(r"\w")
_LOOK_AROUND = 200


@lru_cache(maxsize=64)
def split_clauses(text: str) -> tuple[Span, ...]:
    return tuple(clause for sentence in split_sentences(text) for clause in clauses_of(text, sentence))


def clauses_of(text: str, sentence: Span) -> list[Span]:
    start, end = sentence
    spans = []
    previous_joint = start
    for joint in _JOINT.finditer(text, start, end):
        left = text[max(start, joint.start() - _LOOK_AROUND) : joint.start()]
        right = text[joint.end() : min(end, joint.end() + _LOOK_AROUND)]
        if not (_WORD.search(left) and _WORD.search(right)):
            continue
        if joint["firm"] or _both_say_something(left, right):
            if _FEAR.search(text, max(start, previous_joint), joint.start()):
                previous_joint = joint.end()
                continue
            spans.append(trim(text, start, start + len(text[start : joint.start()].rstrip(", "))))
            start = joint.end()
    return [*spans, trim(text, start, end)]


def clause_at(text: str, start: int, end: int) -> str:
    """The clause that holds text[start:end], or the run of clauses if it crosses several."""
    spans = split_clauses(text)
    touched = spans[bisect_right(spans, start, key=lambda span: span[1]) : bisect_left(spans, (end, 0))]
    return text[min(start, touched[0][0]) : max(end, touched[-1][1])] if touched else text[start:end]


def _both_say_something(left: str, right: str) -> bool:
    return bool(_STARTS_STATEMENT.match(right) and _SAYS_SOMETHING.search(left) and not _AWAITS_MAIN_CLAUSE.match(left))
