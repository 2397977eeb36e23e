"""The one way in which a page, a command or a report reads a home: through the places that its reader may see."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Self

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.opening import open_archive, open_warehouse
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.health import read_health
from review_pipeline.queries.scope import WHOLE_HOME, NotFound, Scope
from review_pipeline.reviews.health import Health
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse


class View:
    """A home within a scope. Queries and actions take one, and treat a place outside it as one that does not exist.

    `archive`, `warehouse` and `mirror` hold every place, so they are for queries and actions, and not for their
    callers. Each is opened on first use.
    """

    def __init__(self, home: Home, scope: Scope, connect: Callable[[Home], Warehouse] = open_warehouse) -> None:
        self.home, self.scope, self._connect = home, scope, connect

    @classmethod
    def whole(cls, home: Home, mirror: Mirror) -> Self:
        """The operator's view, over an archive and a warehouse that are open already."""
        view = cls(home, WHOLE_HOME)
        view.archive, view.warehouse = mirror.archive, mirror.warehouse
        return view

    @cached_property
    def archive(self) -> Archive:
        return open_archive(self.home)

    @cached_property
    def warehouse(self) -> Warehouse:
        return self._connect(self.home)

    @property
    def mirror(self) -> Mirror:
        return Mirror(self.archive, self.warehouse)

    @cached_property
    def reader(self) -> TextReader:
        return TextReader(self.home, self.archive, self.warehouse)

    @cached_property
    def directory(self) -> Directory:
        """The scope's places. While the warehouse is out of reach, it has only those of the settings."""
        with suppress(UserError):
            return Directory.read(self.home.settings, self.warehouse, self.scope)
        return Directory(self.home.settings, scope=self.scope)

    @property
    def groups(self) -> Mapping[str, Sequence[str]]:
        """The members of each group that the reader may know of. A group does not learn of another."""
        groups, known = self.home.settings.groups.items(), (self.scope.group, *self.scope.reader_groups)
        return {name: members for name, members in groups if self.scope.is_whole or name in known}

    def groups_of(self, place_id: str) -> Sequence[str]:
        """The groups that a place is in. Only a reader of the whole home is told."""
        return self.home.settings.groups_by_place.get(place_id, ()) if self.scope.is_whole else ()

    def of_group(self, name: str | None) -> Self:
        """This view narrowed to a group, or unchanged without a name."""
        if name is None:
            return self
        if not self.scope.is_whole and name not in self.groups:
            raise NotFound("There is no such group.")
        scope = Scope.of_group(self.home.settings, name)
        return self.of_places([*filter(self.scope.holds, scope.place_ids or ())], scope.group)

    def of_places(self, place_ids: Collection[str], group: str | None = None) -> Self:
        """This view narrowed to some of its places. It shares the open archive and warehouse."""
        narrowed = copy(self)
        scope = Scope.of_places(self.home.settings, [*map(self.require, place_ids)], group or self.scope.group)
        reader_groups = () if group else self.scope.reader_groups
        narrowed.scope = replace(scope, is_limited=self.scope.is_limited, reader_groups=reader_groups)
        narrowed._connect = lambda _: self.warehouse
        vars(narrowed).pop("directory", None)
        return narrowed

    def require(self, place_id: str) -> str:
        """Returns the id, or raises NotFound if it is outside the scope."""
        if not self.scope.holds(place_id):
            raise NotFound("There is no such place.")
        return place_id

    def own_place(self, place_id: str) -> str:
        """The present id of one of the reader's own businesses, given any id that it or a listing of it has had."""
        place_id = self.directory.business_of(Merges(self.archive).successor(place_id))
        if place_id not in self.directory.own:
            raise NotFound("That is not one of your own places, or no longer is.")
        return place_id

    def today_at(self, place_id: str) -> date:
        return self.home.clock().astimezone(self.home.settings.zone_of(self.require(place_id))).date()

    def health(self, place_ids: Collection[str]) -> dict[str, Health]:
        """Each place's health, without what is for the operator alone."""
        found = read_health(self.home, self.archive, map(self.require, place_ids), keep=True)
        return {place_id: self.scope.screened_health(health) for place_id, health in found.items()}
