"""What each place is called, which ones are shown, and which one a user means."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal

from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.config.presets import Preset
from review_pipeline.config.settings import Settings
from review_pipeline.queries.scope import WHOLE_HOME, Scope
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.place_ids import cid_of, to_place_id
from review_pipeline.reviews.sites import business_of, is_google, site_name, site_of
from review_pipeline.sources.links import ADVICE, Clue, clues_in, is_link
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, to_rows

Role = Literal["own", "competitor", "imported", "removed"]
_NAMES_LISTED = 10
# Outscraper would search for a word, and bill for the reviews of whatever business it found.
_SEARCH_WORD = re.compile(r"(?!ChIJ)[A-Za-z]{3,26}")
_WITH_DETAIL = "SELECT place_id, details FROM place_snapshots WHERE CAST(details AS VARCHAR) LIKE ?"


class UnknownName(UserError):
    """The text is no id, link or known name. A search might find what it means."""


class UnknownLink(UserError):
    """The link is to one place, but holds no id and fits no place that we know."""

    def __init__(self, text: str, clue: Clue) -> None:
        super().__init__(f"{text[:80]!r} holds no place id, and is not a link to one of your places. " + ADVICE)
        self.clue = clue


def label(name: str, place_id: str) -> str:
    return place_id if name == place_id else f"{name} ({place_id})"


def problem_at(name: str, place_id: str, problem: str) -> str:
    return Problem.AT_PLACE(label=label(name, place_id), name=name, place_id=place_id, problem=problem)


def new_place_id(text: str) -> str | None:
    """The id in the text, unless it could as well be a word."""
    with suppress(ValueError):
        return None if _SEARCH_WORD.fullmatch(place_id := to_place_id(text)) else place_id
    return None


class Directory:
    """A scope's places, from the settings and from the table `places`, which lags behind them until the next run.

    `names` and `shown` hold every listing. `own` holds businesses, which are what a reader counts and chooses from.
    """

    def __init__(
        self,
        settings: Settings,
        rows: Iterable[Row] = (),
        warehouse: Warehouse | None = None,
        scope: Scope = WHOLE_HOME,
    ) -> None:
        self._settings, self._warehouse = settings, warehouse
        self.rows: Mapping[str, Row] = {row["place_id"]: row for row in rows if scope.holds(row["place_id"])}
        self._plain_names = {
            place_id: settings.name_of(place_id, self.rows.get(place_id, {}).get("place_name"))
            for place_id in filter(scope.holds, (*settings.tracked, *self.rows, *settings.removed))
        }
        self.names: Mapping[str, str] = {place_id: self._full_name(place_id) for place_id in self._plain_names}
        # A row that still says tracked, of a place that the settings lack, was deleted from them since the last run.
        once_listed = {key for key, row in self.rows.items() if row.get("is_tracked") or row.get("is_removed")}
        removed = {*once_listed, *settings.removed} - settings.tracked.keys()
        self.removed = frozenset(key for key in self.names if key in removed or business_of(key) in removed)
        self.shown: Mapping[str, str] = {key: name for key, name in self.names.items() if key not in self.removed}

    @classmethod
    def read(cls, settings: Settings, warehouse: Warehouse, scope: Scope = WHOLE_HOME) -> "Directory":
        """Reads the table `places`. If that fails it uses the settings alone, so the failure cannot cost a pull."""
        with suppress(UserError):
            return cls(settings, warehouse.select_if_there("SELECT * FROM places"), warehouse, scope)
        return cls(settings, scope=scope)

    @cached_property
    def own(self) -> dict[str, str]:
        """The shown businesses that are not competitors, in the order of their names."""
        own = ((key, self.shown[key]) for key in self.listings if self.role(key) != "competitor")
        return dict(sorted(own, key=lambda pair: pair[1].casefold()))

    @cached_property
    def own_presets(self) -> set[Preset]:
        """The presets of those businesses, or the home's while there is none."""
        return set(map(self._settings.preset_of, self.own)) or {self._settings.preset}

    @cached_property
    def own_listings(self) -> list[str]:
        """The ids of those businesses' listings, on every site."""
        return [each for place_id in self.own for each in self.listings[place_id]]

    @cached_property
    def own_on_google(self) -> dict[str, str]:
        """Those of `own` that a case can be about."""
        return {place_id: name for place_id, name in self.own.items() if is_google(place_id)}

    @cached_property
    def listings(self) -> Mapping[str, Sequence[str]]:
        """The ids of each shown business's shown listings: its own first, and then by site."""
        found = {place_id: [place_id] for place_id in self.shown if self.business_of(place_id) == place_id}
        for place_id in sorted(self.shown.keys() - found.keys()):
            found[self.business_of(place_id)].append(place_id)
        return found

    def business_of(self, place_id: str) -> str:
        """The business that a listing is shown with. If nothing is known of that one, the listing stands alone."""
        return business_id if (business_id := business_of(place_id)) in self._plain_names else place_id

    def role(self, place_id: str) -> Role | None:
        """What the place is to this home, or None if it is unknown."""
        if place_id not in self.shown:
            return "removed" if place_id in self.removed else None
        if self._settings.is_competitor(place_id):
            return "competitor"
        return "own" if place_id in self._settings.tracked else "imported"

    def name(self, place_id: str) -> str:
        return self.names.get(place_id, place_id)

    def label(self, place_id: str) -> str:
        return label(self.name(place_id), place_id)

    def problem_at(self, place_id: str, problem: str) -> str:
        return problem_at(self.name(place_id), place_id, problem)

    def find(self, text: str, *, may_be_new: bool = False, may_be_removed: bool = False) -> str:
        """Finds a place by id or link, else by name, else by a part of a name that only it has. Buys nothing."""
        place_id = self._find(text, may_be_new)
        if place_id in self.removed and not (may_be_new or may_be_removed):
            raise UserError(f"{self.label(place_id)} was removed. " + Problem.ADD_AGAIN(place_id=place_id))
        return place_id

    def follow(self, link: str) -> str:
        """The id in a link, or that of the known place which it is to. A short link is followed as far as needed."""
        best = Clue()
        try:
            for clue in clues_in(link):
                if place_id := clue.place_id or self._known_by(clue):
                    return place_id
                best = best if best.cid else clue
        except UserError:
            if not best:
                raise
        if not best:
            raise UserError(f"{link[:80]!r} is not a link to one place. " + ADVICE)
        raise UnknownLink(link, best)

    def _full_name(self, place_id: str) -> str:
        """A place's name, which for a business's further listing is such as "Smile Dental on Yelp"."""
        name = self._plain_names[business_id := self.business_of(place_id)]
        return name if business_id == place_id else f"{name} on {site_name(site_of(place_id))}"

    def _find(self, text: str, may_be_new: bool) -> str:
        name = group_key(text)
        with suppress(ValueError):
            if (known := to_place_id(text)) in self.names:
                return known
        matches = [known for known, its_name in self.names.items() if group_key(its_name) == name]
        if not matches:
            place_id = self.follow(text) if is_link(text) else new_place_id(text)
            if place_id and (may_be_new or place_id in self.names):
                return place_id
        matches = matches or [known for known, its_name in self.names.items() if name and name in group_key(its_name)]
        matches = [known for known in matches if known in self.shown] or matches
        matches = [known for known in matches if business_of(known) == known or business_of(known) not in matches]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UserError(f"{len(matches)} places match {text!r}. Give one's id, such as:{self._listed(matches)}")
        if may_be_new:
            raise UnknownName(
                f"{text[:80]!r} is not a place id, a link, or the name of one of your places. " + Problem.FIND_IDS()
            )
        hint = f"Try one of:{self._listed([*self.listings])}" if self.shown else "Add one."
        raise UserError(f"No place has the id or name {text!r}. {hint}")

    def _listed(self, place_ids: Sequence[str]) -> str:
        return "".join(f"\n  {place_id}  {self.names[place_id]}" for place_id in place_ids[:_NAMES_LISTED])

    @cached_property
    def _by_cid(self) -> Mapping[int, str]:
        """Place ids by Google's cid. A listing that moves keeps its cid, and then the tracked id wins."""
        place_ids = (*sorted(self.removed), *reversed([*self.shown]))
        return {cid: place_id for place_id in place_ids if (cid := cid_of(place_id))}

    def _known_by(self, clue: Clue) -> str | None:
        if clue.cid:
            return self._by_cid.get(clue.cid)
        if not clue.kgmid or not self._warehouse:
            return None
        rows = to_rows(self._warehouse.query(_WITH_DETAIL, [f"%{clue.kgmid}%"]))
        found: set[str] = {row["place_id"] for row in rows if json.loads(row["details"]).get("kgmid") == clue.kgmid}
        found = found & self.shown.keys() or found & self.removed
        return found.pop() if len(found) == 1 else None
