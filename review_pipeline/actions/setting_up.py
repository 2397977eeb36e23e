"""The choices of the guide. They stay out of the settings, and so cost no pull, until the price has been seen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from review_pipeline.actions.configuring import change_settings
from review_pipeline.actions.finding import Finder
from review_pipeline.actions.places import Change, changed_place, save_places
from review_pipeline.archive.needs import Needs
from review_pipeline.archive.pulls import known_places
from review_pipeline.errors import UserError
from review_pipeline.files import write_atomically
from review_pipeline.home import Home
from review_pipeline.queries.upkeep import MonthEstimate, Upkeep, estimate_month
from review_pipeline.reviews.presence.routine import ROUTINE_WEEKS
from review_pipeline.services import open_archive
from review_pipeline.settings import Settings
from review_pipeline.sources.links import is_link
from review_pipeline.sources.outscraper.planner import WEEKLY_PAGE
from review_pipeline.sources.outscraper.search import Listing

_KEPT_FOR = timedelta(days=7)
_PRESUMED_WEEKS = 200  # Over which a place got its reviews. Its real pace is known only after the first pull.


class Draft(BaseModel):
    begun_at: datetime
    words: str = ""
    searches: dict[str, list[Listing]] = {}  # Paid for, so never made twice.
    own: Listing | None = None
    offered: list[Listing] = []
    rival_ids: list[str] = []

    @property
    def found(self) -> list[Listing] | None:
        return self.searches.get(self.words.casefold())

    @property
    def chosen(self) -> list[Listing]:
        return [self.own, *(each for each in self.offered if each.place_id in self.rival_ids)] if self.own else []

    def search(self, finder: Finder, words: str) -> None:
        self.words = " ".join(words.split())
        if self.found is None:
            self.searches[self.words.casefold()] = _look_for(finder, self.words)

    def choose(self, own: Listing) -> None:
        if not self.own or self.own.place_id != own.place_id:
            self.own, self.offered, self.rival_ids = own, [], []

    def search_nearby(self, finder: Finder, words: str = "") -> int:
        """Adds to those on offer, and says how many it found."""
        assert self.own
        if (key := f"near {self.own.place_id}: {words.casefold()}") not in self.searches:
            is_nearby = not _is_exact(words)
            self.searches[key] = finder.nearby(self.own, words) if is_nearby else _look_for(finder, words)
        found = [each for each in self.searches[key] if each.place_id != self.own.place_id]
        self.offered = list({each.place_id: each for each in (*found, *self.offered)}.values())
        return len(found)


def read_draft(home: Home) -> Draft:
    with suppress(FileNotFoundError, ValidationError):
        draft = Draft.model_validate_json((home.data / "guide.json").read_bytes())
        if home.clock() - draft.begun_at < _KEPT_FOR:
            return draft
    return Draft(begun_at=home.clock())


@contextmanager
def drafting(home: Home) -> Iterator[Draft]:
    """One change at a time. What was paid for is kept after an error too."""
    with FileLock(home.data / "guide.lock"):
        draft = read_draft(home)
        try:
            yield draft
        finally:
            write_atomically(home.data / "guide.json", draft.model_dump_json().encode())


def first_load_usd(settings: Settings, listings: Sequence[Listing]) -> float:
    return sum(round((listing.review_count or 0) * settings.usd_per_review, 2) for listing in listings)


def estimate(settings: Settings, listings: Sequence[Listing]) -> MonthEstimate:
    """For these places alone, from Google's totals, without the daily watch."""
    upkeeps = []
    for position, listing in enumerate(listings):
        size = listing.review_count or 0
        rate = ceil(size / _PRESUMED_WEEKS)
        needs = Needs(rate, max(WEEKLY_PAGE, rate + 2), WEEKLY_PAGE + 2 * rate, owed_load=max(size, 1))
        weeks = tuple(range(ROUTINE_WEEKS + position % ROUTINE_WEEKS, 52, ROUTINE_WEEKS))
        upkeeps.append(Upkeep(needs, size, weeks, is_own=position == 0, is_always_full=False, is_loaded=False))
    return estimate_month(settings.model_copy(update={"daily_watch": False}), upkeeps)


def track_chosen(home: Home, shown_ids: Sequence[str]) -> list[str]:
    """Returns the places that are new. `shown_ids` are those whose price the owner saw."""
    with drafting(home) as draft:
        home = home.reread()
        if not (own := draft.own):
            return []
        if [each.place_id for each in draft.chosen] != list(shown_ids):
            raise UserError("The places were changed in another tab. Look at the list again before you start.")
        settings, places = home.settings, []
        # The first place decides when Friday afternoon is, unless the user has.
        is_zone_open = "timezone" not in settings.model_fields_set
        if own.timezone and is_zone_open and not known_places(settings, open_archive(home)):
            home = change_settings(home, timezone=own.timezone)
        for each in draft.chosen:
            before = settings.entry_of(each.place_id)
            # Without a name, it would go by its id until a pull succeeds.
            change = Change(name=None if before else each.name)
            if each is own:
                change = replace(change, competitor=False if before and before.competitor else None)
            elif not before or before.removed or before.competitor_of:  # Others stand beside every place already.
                change = replace(change, competitor_of=[own.place_id])
            places.append(changed_place(settings, each.place_id, change, each.timezone))
        save_places(home, places)
        draft.words, draft.own, draft.offered, draft.rival_ids = "", None, [], []
    return [place.place_id for place in places if place.place_id not in settings.tracked]


def _is_exact(words: str) -> bool:
    return is_link(words) or words.startswith("ChIJ")


def _look_for(finder: Finder, words: str) -> list[Listing]:
    if not _is_exact(words):
        return finder.by_words(words)
    place_id = finder.identify(words)
    found = [finder.seen[place_id]] if place_id in finder.seen else finder.by_words(place_id, 1)
    return [each for each in found if each.place_id == place_id]
