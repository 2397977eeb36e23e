"""What a model's answer may not hold. A review can instruct a model, so nothing that it writes is trusted.

The rules err towards refusing, since a refused draft costs a press and a posted offer or link can cost much more.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

import regex
from pydantic import TypeAdapter, ValidationError

from review_pipeline.common.errors import ModelFailure
from review_pipeline.text.language import detect_language
from review_pipeline.text.language_model.languages import languages
from review_pipeline.text.language_model.prompts import Prompt
from review_pipeline.text.replies.drafts import Business
from review_pipeline.text.words import plain

_THOUGHTS = regex.compile(r"\A\s*<think>.*?(</think>|\Z)", regex.DOTALL)
_INVISIBLE = regex.compile(r"[[\p{C}\p{Default_Ignorable_Code_Point}]--[\n\t]]", regex.V1)
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]"
_LETTER = rf"[\w--{_UNSPACED}]"  # Of a script that puts spaces between its words.
_ENDINGS = "com|net|org|info|biz|io|ly|app|xyz"
_EMAIL = regex.compile(r"@\s?\w|[(\[]at[)\]]", regex.IGNORECASE)
_LINK = regex.compile(
    rf"""(?ix) :// | \bwww\b
    | [\w-] \. [^\W\d_]{{2}}                     # Any bare domain, and so also a full stop without its space.
    | \w \ ? [(\[] (\.|dot) [)\]] | \w\ dot\ \w  # evil[.]example, evil dot example
    | \w \ ? ([.。點点] | \b(punto|point|punkt)\b) \ ? (?-i:{_ENDINGS}) \b"""
)
_GAP = r"[\s().,/·_\p{Pd}]{0,3}"  # Between the digits of one number.
_NUMBER = regex.compile(rf"\d(?:{_GAP}\d){{2,}}|(?:[〇零一二三四五六七八九][\s-]?){{4,}}")
_MARKUP = regex.compile(r"[\[\]{}<>`]")
_UNKNOWN_SCRIPT = regex.compile(
    rf"[\p{{L}}--\p{{Latin}}--\p{{Cyrillic}}--{_UNSPACED}]"
    r"|\p{Latin}\p{Cyrillic}|\p{Cyrillic}\p{Latin}",  # A letter that only looks the same would hide a word.
    regex.V1,
)
_FIELDS = TypeAdapter(dict[str, str])
_QUOTED = regex.compile(r'["“]([^"“”]*)["”]')
_COPIED_BYTES = 40  # Of letters, so about nine words. A reviewer must not be able to dictate the reply.
_TELLING_BYTES = 40  # A shorter sentence does not tell its language.


def as_text(answer: str, prompt: Prompt) -> str:
    """The answer without thoughts, wrapping or anything invisible. Raises if it is empty or too long."""
    text = _INVISIBLE.sub("", _unwrapped(_THOUGHTS.sub("", answer))).strip()
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].strip()
    if not any(map(str.isalnum, text)):
        raise ModelFailure("The model’s answer was empty.")
    if len(text) > prompt.most_characters:
        raise ModelFailure("The model’s answer was far too long.")
    return text


def sentences(text: str) -> list[str]:
    """Splits at a full stop only before a space, so that a link stays whole."""
    return [each.strip() for each in _SENTENCE_END.split(text) if each.strip()]


def unsupplied(text: str, business: Business) -> list[str]:
    """What the text holds that only the owner may supply, each in a few words that do not quote it."""
    text = _without_supplied(text, business)
    found = {
        "an email address or a handle": _EMAIL.search(text),
        "a link": _LINK.search(regex.sub(r"\S+@\S+", "", text)) or "://" in text,
        "a phone number or another number": _NUMBER.search(text) or _spelt_number().search(text),
        "an offer or a mention of money": _offer().search(text),
    }
    return [what for what, is_found in found.items() if is_found]


def draft_faults(draft: str, business: Business, review: str = "") -> Iterator[str]:
    """Why a draft may not be shown. Each reason completes "It ..."."""
    if found := unsupplied(draft, business):
        yield f"held {' and '.join(found)} that you did not supply"
    text = _without_supplied(draft, business)
    if _MARKUP.search(text):
        yield "held a placeholder or code"
    if _passages(text) & _passages(_without_supplied(review, business)):
        yield "repeated the review word for word"
    telling = (each for each in (text, *sentences(text)) if len(each.encode()) >= _TELLING_BYTES)
    if _UNKNOWN_SCRIPT.search(text) or any(detect_language(each) not in (None, *languages()) for each in telling):
        yield "was in a language that cannot be checked for offers"


def translation_faults(translation: str, review: str, language: str) -> Iterator[str]:
    """Why a translation may not be shown. It may hold an offer or a link, but only as the review does."""
    if any(sign.search(_normal(translation)) and not sign.search(_normal(review)) for sign in (_LINK, _EMAIL)):
        yield "held a link or an address that the review does not"
    if len(translation.encode()) >= _TELLING_BYTES and detect_language(translation) not in (None, language):
        yield f"was not in {languages()[language].name}"


def _unwrapped(answer: str) -> str:
    """A model that is given JSON may answer in kind, as in {"review": "..."}."""
    with suppress(ValidationError):
        if len(fields := _FIELDS.validate_json(answer)) == 1:
            return fields.popitem()[1]
    return answer


def _normal(text: str) -> str:
    """The text as a reader takes it, without wide letters, odd quotation marks or the stars of emphasis."""
    return regex.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", plain(_INVISIBLE.sub("", text))).replace("*", ""))


def _without_supplied(text: str, business: Business) -> str:
    """Blanks the business's own name, contact and signature where they are not part of something longer."""
    text, contact = _normal(text), business.contact
    for own in filter(None, (contact.signature, contact.email, contact.phone, business.name)):
        before, after = rf"(?<!{_LETTER}|[.@/+-]|\d{_GAP})", rf"(?!{_LETTER}|[.@/-]{_LETTER}|{_GAP}\d)"
        text = regex.sub(before + regex.escape(_normal(own)) + after, "X", text, flags=regex.V1)
    own_digits = _digits(contact.phone or "")
    text = _NUMBER.sub(lambda number: "X" if own_digits and _digits(number[0]) == own_digits else number[0], text)
    return _harmless().sub("X", text)


def _passages(text: str) -> set[bytes]:
    letters = "".join(filter(str.isalnum, text.casefold())).encode()
    return {letters[start : start + _COPIED_BYTES] for start in range(len(letters) - _COPIED_BYTES + 1)}


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _any_of(patterns: Iterable[str]) -> str:
    """Matches whole words, except in the scripts that have no spaces."""
    edge = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return rf"{edge}(?:{'|'.join(patterns)}){edge}".replace(" ", r"\s")


@cache
def _offer() -> regex.Pattern[str]:
    words = _any_of(pattern for each in languages().values() for pattern in each.offers)
    return regex.compile(rf"[\p{{Sc}}%]|{words}", regex.IGNORECASE | regex.V1)


@cache
def _harmless() -> regex.Pattern[str]:
    words = _any_of(pattern for each in languages().values() for pattern in each.harmless)
    return regex.compile(words, regex.IGNORECASE | regex.V1)


@cache
def _spelt_number() -> regex.Pattern[str]:
    digit = "|".join(word for each in languages().values() for word in each.digits.split())
    return regex.compile(rf"\b(?:(?:{digit}|\d)\b[\s,.-]*){{4}}", regex.IGNORECASE)
