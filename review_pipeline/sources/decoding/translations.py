"""Google puts its translation and the author's words into one field."""

import re

_BREAK = r"(?:\n|<br ?/?>)"
_MARKER = r"[(（][^()（）\n]{0,40}Google[^()（）\n]{0,40}[)）]"
_LEADING_MARKER = re.compile(rf"\s*{_MARKER}")
_ORIGINAL = re.compile(r"\(Original\)")
_ORIGINAL_IN_ANY_LANGUAGE = re.compile(rf"{_BREAK}{{2}}[(（][^()（）\n]{{1,30}}[)）] ?{_BREAK}")
_TRAILING_MARKER = re.compile(_MARKER)
# A lone marker must say "translated", or an author's aside such as "(found them on Google)" would cut the review short.
_SAYS_TRANSLATED = re.compile(
    "translat|tradu|tradot|itzul|übersetz|vertaal|overs[ae]t|översatt|þý|käänt|kään|tõlk|tulko|išvers|tłumacz|p[řr]elo[žz]"
    "|preve[do]|përkth|fordít|çevr|tərcümə|terjemah|isinalin|tafsiri|dịch|перев|перекл|прев|μετ[άα]φρ|թարգման|თარგმნ"
    "|תורגם|תרגום|ترجم|अनुवाद|अनूदित|অনুবাদ|மொழிபெயர்|แปล|翻|번역",
    re.IGNORECASE,
)
_LEADING_BREAKS = re.compile(r"\A(?:\s|<br ?/?>)+")
_REVERSED_BREAKS = re.compile(r"\A(?:\s|>/? ?rb<)+")


def split_translation(text: str) -> tuple[str | None, str | None]:
    """The author's words, and Google's translation if there is one."""
    if "Google" not in text:
        return text, None
    if marker := _LEADING_MARKER.match(text):
        divider = _ORIGINAL.search(text, marker.end()) or _ORIGINAL_IN_ANY_LANGUAGE.search(text, marker.end())
        if divider:
            return _trim(text[divider.end() :]), _trim(text[marker.end() : divider.start()])
    for marker in _TRAILING_MARKER.finditer(text):
        if _SAYS_TRANSLATED.search(marker[0]):
            words, translation = _trim(text[: marker.start()]), _trim(text[marker.end() :])
            if words and translation and text[: marker.start()].endswith(("\n", ">", "  ")):
                return _trim(words.removeprefix("(Original)")), translation
            break
    return text, None


def holds_translation(text: str) -> bool:
    """Whether Google's marker is still in the text, as when a source gave the translation alone."""
    return any(_SAYS_TRANSLATED.search(marker[0]) for marker in _TRAILING_MARKER.finditer(text))


def _trim(text: str) -> str | None:
    # A pattern anchored at the end would take quadratic time on a run of spaces.
    return _REVERSED_BREAKS.sub("", _LEADING_BREAKS.sub("", text)[::-1])[::-1] or None
