"""The names of groups of places, and what a name becomes in a variable or a path."""

import re
import unicodedata

MAX_NAME_LENGTH = 60
_STRAIGHTENED = str.maketrans("‘’“”–—", "''\"\"--")  # Spreadsheets and phones curl these as they are typed.


def group_name(text: str) -> str:
    """The name as it is stored. Raises ValueError if it could not name a variable and a folder."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise ValueError(f"the group {name[:MAX_NAME_LENGTH]!r} holds a control character; type its name again")
    if not group_variable_suffix(name):
        raise ValueError(f"a group's name needs a letter or a digit, and {name[:MAX_NAME_LENGTH]!r} has none")
    if len(name) > MAX_NAME_LENGTH or len(group_folder_name(name)) > 3 * MAX_NAME_LENGTH:
        raise ValueError(f"the group {name[:MAX_NAME_LENGTH]!r} needs a shorter name")
    return name


def group_key(name: str) -> str:
    """A key that is equal for two spellings of one name."""
    return " ".join(unicodedata.normalize("NFKC", name.translate(_STRAIGHTENED)).casefold().split())


def group_variable_suffix(name: str) -> str:
    """`Côte-Nord` gives COTE_NORD. Shells take only ASCII, so a letter of another script gives its code: U6771."""
    letters = without_accents(group_key(name))
    spelt = "".join(
        f"U{ord(letter):04X}" if letter.isalnum() and not letter.isascii() else letter for letter in letters
    )
    return "_".join(re.findall(r"[A-Za-z0-9]+", spelt)).upper()


def group_folder_name(name: str) -> str:
    """The group's folder. Two groups share one exactly when they share a variable, which the settings refuse."""
    folder = group_variable_suffix(name).lower().replace("_", "-")
    return f"{folder}_" if is_reserved_on_windows(folder) else folder


def without_accents(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def is_reserved_on_windows(name: str) -> bool:
    """Whether Windows takes the name for a device, so that no folder can have it."""
    return bool(re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name, re.IGNORECASE))
