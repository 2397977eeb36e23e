"""A `[[groups]]` entry: what a group gives its places, and how its pages look. The places name their groups."""

import re
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import AfterValidator

from review_pipeline.config.contact import Contact
from review_pipeline.config.presets import TypedPreset
from review_pipeline.reviews.groups import group_name

GroupName = Annotated[str, AfterValidator(group_name)]


def _color(text: str) -> str:
    # Three bare digits may be what a spreadsheet left of 000123.
    if not (found := re.fullmatch(r"(?!\d{3}$)#?([0-9a-f]{6}|[0-9a-f]{3})", text.strip().lower())):
        raise ValueError(f"{text[:60]!r} is no hex color; write one such as #1a73e8")
    return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))


def _path_in_home(text: str) -> str:
    path = PureWindowsPath(text.strip())  # It reads both kinds of slash, and so the paths of any system.
    is_outside = path.anchor or ".." in path.parts or text.strip().startswith("~") or ":" in text
    if is_outside or not path.parts or len(text) > 200 or not text.isprintable():
        raise ValueError(f"{text[:60]!r} is no file within the home; put the logo there, as in logos/acme.png")
    return path.as_posix()


# Only the spelling is checked, so that a missing file stops nothing. Whoever opens it must still mind symlinks.
LogoPath = Annotated[str, AfterValidator(_path_in_home)]
Color = Annotated[str, AfterValidator(_color)]  # Always #rrggbb.


class Group(Contact):
    name: GroupName
    preset: TypedPreset | None = None
    logo: LogoPath | None = None
    color: Color | None = None
