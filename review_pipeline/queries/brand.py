"""Whose name, logo, colour and signature a page, a message or a card carries."""

from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from review_pipeline.common.errors import UserError
from review_pipeline.common.hashing import short_hash
from review_pipeline.config.home import Home
from review_pipeline.config.logos import read_logo
from review_pipeline.config.settings import Settings
from review_pipeline.queries.view import View
from review_pipeline.reviews.sites import business_of


@dataclass(frozen=True)
class Brand:
    name: str | None = None  # The group's. The home's own brand has none.
    color: str | None = None  # As #rrggbb. `Palette.of` gives the shades that text can have.
    logo: bytes | None = field(default=None, repr=False)  # An opaque PNG.
    signature: str | None = None
    problem: str | None = None  # Why the logo that is set cannot be shown. It is not for a client's pages.

    @cached_property
    def logo_url(self) -> str | None:
        """The logo as a data: address, which needs no second file."""
        return f"data:image/png;base64,{b64encode(self.logo).decode()}" if self.logo else None

    @property
    def digest(self) -> str:
        """A hash of the colour, the logo and the signature. Empty without any."""
        parts = (self.color, self.logo_url, self.signature)
        return short_hash(parts, 16) if any(parts) else ""


PLAIN = Brand()


def brand_of(view: View, place_id: str | None = None) -> Brand:
    """The brand of the view's pages, or of something about one place. A broken logo is left out, and raises nothing.

    A group's reader always gets that group's. For anyone else, a place in one group has that group's, and a place in
    none the home's. A place in several has none, since nothing says which client will see it.
    """
    if view.scope.group:
        return group_brand(view.home, view.scope.group)
    if place_id is None:
        with suppress(UserError):  # The page that tells of broken settings has a frame too.
            return group_brand(view.home, None) if view.scope.is_whole else PLAIN
        return PLAIN
    groups = view.home.settings.groups_by_place.get(business_of(view.require(place_id)), ())
    return PLAIN if len(groups) > 1 else group_brand(view.home, groups[0] if groups else None)


def group_brand(home: Home, group: str | None) -> Brand:
    """A group's brand, or with None the home's own. A group takes nothing from the home's, which may be an agency's."""
    entry = home.settings.group_entry(group) if group else None
    source, signature = entry or home.settings, entry.signature if entry else None
    try:
        return Brand(group, source.color, read_logo(home, source.logo) if source.logo else None, signature)
    except UserError as error:
        return Brand(group, source.color, None, signature, str(error))


def logo_names(settings: Settings) -> list[str]:
    """Every logo that the settings name."""
    return sorted({name for name in (settings.logo, *(each.logo for each in settings.group_entries)) if name})


def logo_problems(home: Home) -> list[str]:
    """A sentence for the operator on each logo that is left out."""
    brands = (group_brand(home, group) for group in (None, *home.settings.groups))
    return [f"{each.name or 'This home'} goes without its logo. {each.problem}" for each in brands if each.problem]
