"""The people of a home, as one reader may know them.

A place can be in two clients' groups. A reader knows the people of the whole home and of their own groups, and any
other person only as "someone else".
"""

from collections.abc import Collection
from functools import cached_property

from review_pipeline.config.roles import Role
from review_pipeline.config.users import HOME_OWNER, User, Users, name_in, name_key
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.view import View
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.sites import business_of
from review_pipeline.reviews.user_actions import COMMAND_LINE, OWNER

_UNNAMED = {OWNER: "the owner", COMMAND_LINE: "someone at the command line"}
_STRANGER = "someone else"


class Team:
    def __init__(self, view: View) -> None:
        self._view, self.actor = view, view.home.actor
        self._groups = [view.scope.group] if view.scope.group else view.scope.reader_groups
        self.is_of_whole_home = not self._groups  # Of the reader.

    @property
    def is_shared(self) -> bool:
        """Whether anybody has been invited. Until then, no page says who did what."""
        return len(self._everyone) > 1

    @property
    def has_own_people(self) -> bool:
        """Whether anybody was invited to the reader's groups in particular."""
        return any(user.groups for user in self._known)

    @cached_property
    def me(self) -> User | None:
        """None at the command line."""
        return next((user for user in self._known if user.actor == self.actor), None)

    def name(self, actor: str) -> str:
        """What the reader calls whoever took an action, in the middle of a sentence.

        A removed person's groups are not on record, so only a reader of the whole home is told their name.
        """
        if actor == self.actor != COMMAND_LINE:
            return "you"
        if actor in _UNNAMED:
            return _UNNAMED[actor]
        if user := next((each for each in self._known if each.actor == actor), None):
            return self._distinct_name(user)
        return f"{name_in(actor)} (removed)" if self.is_of_whole_home else _STRANGER

    def name_of(self, user: User) -> str:
        return self.name(user.actor)

    def named(self, typed: str) -> list[User]:
        """The people of that name. Two groups can each have one."""
        if not (found := [user for user in self._known if name_key(user.name) == name_key(typed)]):
            names = ", ".join(user.name for user in self._known)
            raise NotFound(f"Nobody here is called {typed[:80]!r}. The names are: {names}.")
        return found

    def may_read(self, groups: Collection[str]) -> bool:
        """Whether the reader may read what is meant for these groups."""
        return self.is_of_whole_home or not {*map(group_key, self._groups)}.isdisjoint(map(group_key, groups))

    def managers_of(self, place_id: str) -> list[User]:
        """All who may answer the place's reviews now. The reader may not know each."""
        groups = self._groups_of(place_id)
        managers = (user for user in self._everyone if user.role >= Role.MANAGER)
        return [user for user in managers if user.groups is None or any(map(user.is_in, groups))]

    def assignable(self, place_id: str) -> list[User]:
        """Those whom the reader can give an item of the place to, the reader first."""
        known = (user for user in self.managers_of(place_id) if user in self._known)
        return sorted(known, key=lambda user: user != self.me)

    def groups_to_tell(self, place_id: str) -> list[str]:
        """The groups that the reader can write a note for: those of the place that have people, and are their own."""
        own = (group for group in self._groups_of(place_id) if self.may_read([group]))
        return [group for group in own if any(user.groups and user.is_in(group) for user in self._known)]

    def groups_to_choose(self, place_id: str) -> list[str]:
        """The same, or none if the reader has no choice: a writer's only group always reads their notes."""
        groups = self.groups_to_tell(place_id)
        return groups if self.is_of_whole_home or len(groups) > 1 else []

    @cached_property
    def _everyone(self) -> list[User]:
        return [HOME_OWNER, *Users(self._view.home.data).all()]

    @cached_property
    def _known(self) -> list[User]:
        return [user for user in self._everyone if user.groups is None or self.may_read(user.groups)]

    def _distinct_name(self, user: User) -> str:
        """The name. If the reader knows two people of that name, their groups follow, as far as the reader's go."""
        if sum(name_key(each.name) == name_key(user.name) for each in self._known) == 1:
            return user.name
        return f"{user.name} ({', '.join(g for g in user.groups or () if self.may_read([g])) or 'no group'})"

    def _groups_of(self, place_id: str) -> Collection[str]:
        return self._view.home.settings.groups_by_place.get(business_of(place_id), ())
