"""What the owner did. One folder for all places, so that one listing tells whether anything happened."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.store import Archive, Record
from review_pipeline.reviews.user_actions import OWNER, ActionKind, UserAction

USER_ACTIONS_FOLDER = "acts"
USER_ACTIONS_LOCK = "acts"  # Held from reading the actions to adding one, so that a double click records nothing twice.


class UserActions:
    """The actions in the archive when this object was made. A merged place has the actions of all its ids."""

    def __init__(self, archive: Archive, actor: str | None = None) -> None:
        """`actor` is recorded with each action that is added. One that names no actor reads as the owner's."""
        self._actor = actor
        self._archive, merges = archive, Merges(archive)
        self._stamps = archive.stamps(USER_ACTIONS_FOLDER)
        names = [name for name in sorted(self._stamps) if name.count("_") >= 2]
        # Not their count: once a damaged one is moved away, a new action would sort before older ones.
        self._count = max((int(name[:7]) for name in names if name[:7].isdecimal()), default=0)
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            self._names[merges.successor(name.split("_", 2)[2].rpartition(".")[0])].append(name)

    def of(self, place_id: str, *kinds: ActionKind) -> list[UserAction]:
        """The place's actions of those kinds, oldest first."""
        names = self._names.get(place_id, ())
        return [
            _read(self._archive, name, self._stamps.get(name)) for name in names if name.rpartition(".")[2] in kinds
        ]

    def places_with(self, kind: ActionKind) -> list[str]:
        return [place_id for place_id, names in self._names.items() if any(n.endswith(f".{kind}") for n in names)]

    def add(self, place_id: str, kind: ActionKind, at: datetime, facts: Mapping[str, Any], body: bytes = b"") -> str:
        """Archives an action, and returns its id."""
        self._count += 1
        header = {"place_id": place_id, "kind": kind, "number": self._count, "at": at.isoformat(), "facts": facts}
        content = Record(header | ({"actor": self._actor} if self._actor else {}), body, version=2).encode()
        action_id = hashlib.sha256(content).hexdigest()[:8]
        name = f"{self._count:07}_{action_id}_{place_id}.{kind}"
        self._archive.write_bytes(f"{USER_ACTIONS_FOLDER}/{name}", content)
        self._names[place_id].append(name)
        return action_id


def _read(archive: Archive, name: str, stamp: object) -> UserAction:
    path = f"{USER_ACTIONS_FOLDER}/{name}"
    header = archive.read(path).header if stamp is None else archive.cached_header(path, stamp)
    at, actor = datetime.fromisoformat(header["at"]), header.get("actor", OWNER)
    return UserAction(name.split("_")[1], ActionKind(header["kind"]), at, header["facts"], path, actor)
