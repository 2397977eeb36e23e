"""A reviewer's name, shortened for a public page."""

import regex

from review_pipeline.reviews.glitches import is_placeholder

NAMELESS = "A Google user"
_ASIDE = regex.compile(r"\(.*?\)|“.*?”|\".*?\"")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c'’-]*")
_FAMILY_NAME_FIRST = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
_OF_A_HANDLE = regex.compile(r"[@_\d]|\p{L}{2}\.\p{L}{2}")
_TITLES = regex.compile("mrs?|ms|miss|dra?|prof|sra?|jr|iii?|md|dds|dmd|rn|phd|esq", regex.IGNORECASE)
_OF_A_COMPANY = regex.compile("the|and|family|ll[cp]|inc|ltd|co|corp|company|gmbh|group|services", regex.IGNORECASE)


def short_name(name: str | None) -> str:
    """Such as "Maria G.". Where no part is plainly a given name, only the first letter is left."""
    if not name or is_placeholder(name):
        return NAMELESS
    name = _ASIDE.sub(" ", name)
    family, _, given = name.partition(",")  # As in "Garcia, Maria", but also "Maria Garcia, DDS".
    words = _words(given) + _words(family) if len(_words(family)) == 1 else _words(family)
    if not words:
        return NAMELESS
    if _FAMILY_NAME_FIRST.match(words[0]):
        return f"{_initial(words[0])}＊＊"
    is_company = "&" in name or any(map(_OF_A_COMPANY.fullmatch, _words(name)))
    if is_company:
        return f"{_initial(next((word for word in words if not _OF_A_COMPANY.fullmatch(word)), words[0]))}."
    if len(words) == 1 or _OF_A_HANDLE.search(name):
        return f"{_initial(words[0])}."
    return f"{words[0]}{'.' * (len(words[0]) == 1)} {_initial(words[-1])}."


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not _TITLES.fullmatch(word)]


def _initial(word: str) -> str:
    return str(regex.findall(r"\X", word)[0]).upper()
