"""The choices of the guide. They stay out of the settings, and so cost no pull, until the price has been seen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from review_pipeline.actions.configuring import change_settings
from review_pipeline.actions.finding import Finder
from review_pipeline.actions.merging import merge_places
from review_pipeline.actions.places import Change, changed_place, save_places, save_preset
from review_pipeline.archive.merges import MERGES_FOLDER, Merges
from review_pipeline.archive.orders import orders_folder
from review_pipeline.archive.pulls import archived_places
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError, WarehouseError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Settings
from review_pipeline.ingest.place_search import Listing
from review_pipeline.queries.directory import Role
from review_pipeline.queries.view import View
from review_pipeline.reviews.sites import business_of
from review_pipeline.sources.links import is_link

_KEPT_FOR = timedelta(days=7)


class Draft(BaseModel):
    begun_at: datetime
    words: str = ""
    searches: dict[str, list[Listing]] = {}  # Paid for, so never made twice.
    own: Listing | None = None
    offered: list[Listing] = []
    rival_ids: list[str] = []
    roles: dict[str, Role | None] = {}  # Each place's role at the time when the owner chose it.
    imported_id: str | None = None  # The place from a file that is the same business as `own`.
    preset: str | None = None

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
            self.own, self.offered, self.rival_ids, self.preset = own, [], [], None

    def clear(self) -> None:
        """Forgets the choices, and keeps the searches."""
        self.words, self.own, self.offered, self.rival_ids = "", None, [], []
        self.roles, self.imported_id, self.preset = {}, None, None

    def search_nearby(self, finder: Finder, words: str = "") -> int:
        """Searches for competitors, adds them to those on offer, and returns how many it found."""
        assert self.own
        if (key := f"near {self.own.place_id}: {words.casefold()}") not in self.searches:
            is_nearby = not _is_exact(words)
            self.searches[key] = finder.nearby(self.own, words) if is_nearby else _look_for(finder, words, self.own)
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
    """Edits the draft under a lock. It is saved after an error too, so that no paid search is lost."""
    with FileLock(home.data / "guide.lock"):
        draft = read_draft(home)
        try:
            yield draft
        finally:
            write_atomically(home.data / "guide.json", draft.model_dump_json().encode())


def unlinked_imports(view: View) -> list[str]:
    """The places that are known only from a file with no Google id. Any may be a business that a search finds."""
    merged = Merges(view.archive).by_old_id
    return [
        place_id
        for place_id in archived_places(view.archive)
        if not (place_id.startswith("ChIJ") or place_id in merged or business_of(place_id) != place_id)
        and view.directory.role(place_id) in (None, "imported")
    ]


def track_chosen(view: View, shown_ids: Sequence[str]) -> list[str]:
    """Tracks the draft's places, and returns the new ones. `shown_ids` are those whose price the owner saw."""
    with drafting(view.home) as draft:
        view = View.whole(home := view.home.reread(), view.mirror)
        if not (own := draft.own):
            return []
        settings, places = home.settings, []
        if [each.place_id for each in draft.chosen] != list(shown_ids):
            raise UserError("The places were changed in another tab. Look at the list again before you start.")
        for each in draft.chosen:
            if view.directory.role(each.place_id) not in (None, "imported", draft.roles.get(each.place_id)):
                raise UserError(f"{each.name} was changed in another tab. Go back, and choose it again.")
        # The first place decides when Friday afternoon is, unless the user has. A file says nothing of it.
        if own.timezone and "timezone" not in settings.model_fields_set and not _has_tracked(settings, view.archive):
            home = change_settings(home, timezone=own.timezone)
        for each in draft.chosen:
            before = settings.entry_of(each.place_id)
            # Without a name, it would go by its id until a pull succeeds.
            change = Change(name=None if before else each.name)
            if each is own:
                was_rival = bool(before and before.competitor)
                is_other_kind = was_rival or draft.preset != settings.preset_of(own.place_id)
                preset = draft.preset if settings.places and is_other_kind else None
                change = replace(change, competitor=False if was_rival else None, preset=preset)
            elif not before or before.removed or before.competitor_of:  # Others stand beside every place already.
                change = replace(change, competitor_of=[own.place_id])
            places.append(changed_place(settings, each.place_id, change, each.timezone))
        home = save_places(home, places)
        if draft.imported_id and draft.imported_id in unlinked_imports(View.whole(home, view.mirror)):
            with suppress(WarehouseError):  # Brings back any record that the archive lost, since they are numbered.
                view.mirror.reconcile_folders([MERGES_FOLDER])
            if draft.preset and settings.own_preset(draft.imported_id) not in (None, draft.preset):
                home = save_preset(home, draft.imported_id, "")  # Or the merge would undo the guide's choice.
            merge_places(home, view.archive, draft.imported_id, own.place_id)
        draft.clear()
    return [place.place_id for place in places if place.place_id not in settings.tracked]


def _has_tracked(settings: Settings, archive: Archive) -> bool:
    return bool(settings.places) or any(archive.names(orders_folder(each)) for each in archived_places(archive))


def _is_exact(words: str) -> bool:
    return is_link(words) or words.startswith("ChIJ")


def _look_for(finder: Finder, words: str, near: Listing | None = None) -> list[Listing]:
    if not _is_exact(words):
        return finder.by_words(words)
    place_id = finder.identify(words, near=near)
    return [each for each in finder.by_id(place_id) if each.place_id == place_id]
