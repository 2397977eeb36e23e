"""What a home knows of its places, as far as an import needs it, and the id of a business that has only a name."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from review_pipeline.common.errors import UserError
from review_pipeline.reviews.groups import group_key, is_reserved_on_windows, without_accents
from review_pipeline.reviews.place_ids import cid_of
from review_pipeline.reviews.sites import business_of, is_google, site_of
from review_pipeline.sources.files.site_clues import listing_key


@dataclass(frozen=True)
class Target:
    """The place that the user named."""

    place_id: str
    name: str | None = None  # What they typed, if it was a name.


@dataclass(frozen=True)
class KnownPlaces:
    names: Mapping[str, str] = field(default_factory=dict)  # By place id.
    links: Mapping[str, str] = field(default_factory=dict)  # Of the listings on other sites, by place id.
    successor: Callable[[str], str] = str

    @cached_property
    def _cids(self) -> dict[int | None, str]:
        return {cid: place_id for place_id in self.names if (cid := cid_of(place_id))}

    def by_cid(self, cid: int | None) -> str | None:
        return self._cids.get(cid)

    def link_key(self, place_id: str) -> str | None:
        return listing_key(self.links.get(place_id, ""))

    def by_link(self, site: str, key: str | None) -> str | None:
        """The business whose tracked listing has that key."""
        found = (each for each in self.links if key and site_of(each) == site and self.link_key(each) == key)
        return next(map(business_of, found), None)

    def all_called(self, name: str) -> list[str]:
        """The businesses of exactly that name. A listing on another site cannot take a file's Google reviews."""
        return [each for each, its in self.names.items() if is_google(each) and group_key(its) == group_key(name)]

    def by_name(self, name: str) -> str | None:
        found = self.all_called(name)
        return found[0] if len(found) == 1 else None

    def id_for(self, name: str) -> str:
        """The id of the business of that name. A new one is made of the name, and is safe as a folder's name."""
        if len(found := self.all_called(name)) > 1:
            raise UserError(f"{len(found)} places are called {name!r}. Give one's id: {', '.join(found[:10])}.")
        if found:
            return found[0]
        letters = without_accents(name)
        plain = "".join(filter(str.isascii, letters)).replace("'", "")
        slug = "-".join(re.findall(r"[\w-]+", plain))[:100].lstrip("-_")
        holder = next((each for each in self.names if each.casefold() == slug.casefold()), None)
        if holder and self.names[holder] == holder:
            return holder  # From before names were kept as typed.
        is_whole = len(name) <= 100 and not any(each.isalnum() and not each.isascii() for each in letters)
        if is_whole and not holder and re.search("[A-Za-z]", slug) and not is_reserved_on_windows(slug):
            return slug
        return f"{slug or 'place'}-{hashlib.sha256(group_key(name).encode(errors='replace')).hexdigest()[:8]}"
