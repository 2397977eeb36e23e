"""What counts as the same spelling, and as a whole word, in any script."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

_LOOKALIKES = str.maketrans(
    dict.fromkeys("’‘ʼ`´", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("\t\xa0\u2009\u202f\u3000", " ")
    | {"İ": "I", "ı": "i"}
)
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese; and Korean, which joins particles to its words.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_FOLDED_TOGETHER = re.compile(" +|.[\u0300-\u036f\u3099\u309a]*", re.DOTALL)


def plain(text: str) -> str:
    """The text with typographic quotes, hyphens and spaces as a keyboard types them. Offsets stay the same."""
    return text.translate(_LOOKALIKES)


def fold(text: str) -> tuple[str, Sequence[int] | None]:
    """One spelling for all cases, accent encodings and runs of spaces; and, if offsets moved, where each came from."""
    if text.isascii() and "\t" not in text and "`" not in text:
        folded = text.lower()
    else:
        text = plain(text)
        folded = text.casefold()
    if len(folded) == len(text) and "  " not in folded and unicodedata.is_normalized("NFC", folded):
        return folded, None
    pieces: list[str] = []
    origins: list[int] = []
    for found in _FOLDED_TOGETHER.finditer(text):
        pieces.append(" " if found[0][-1] == " " else unicodedata.normalize("NFC", found[0].casefold()))
        origins += [found.start()] * len(pieces[-1])
    return "".join(pieces), [*origins, len(text)]


def splits_word(text: str, position: int) -> bool:
    """Whether a match that starts or ends here would take only part of a word."""
    if position == 0 or position >= len(text):
        return False
    after = text[position]
    if after in "'’":
        # "dentist's" mentions the dentist, but "won't" is not about winning.
        return text[position - 1 : position + 2].lower() in ("n't", "n’t")
    return _joins(after) and _joins(text[position - 1])


def is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


@cache
def _joins(character: str) -> bool:
    is_accent = unicodedata.category(character) in ("Mn", "Mc") and not "\ufe00" <= character <= "\ufe0f"
    return (character.isalnum() or is_accent) and not is_unspaced(character)
