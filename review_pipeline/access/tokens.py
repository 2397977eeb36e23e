"""Random tokens that stand for a user until they expire. Each is a file named by its hash, which servers can share."""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from review_pipeline.common.files import write_privately


@dataclass(frozen=True)
class Grant:
    """What a token stands for."""

    id: str  # The token's hash.
    user_id: str
    issued_at: datetime
    expires_at: datetime
    note: str  # A session's browser, or the page that a link leads to.


_FILE_FORMAT = TypeAdapter(Grant)


def id_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, folder: Path, clock: Callable[[], datetime]) -> None:
        self._folder, self._clock = folder, clock

    def issue(self, user_id: str, lifetime: timedelta, note: str = "") -> str:
        """Returns a new token, and deletes those that have expired."""
        for file in self._files():
            if not self._read(file):
                file.unlink(missing_ok=True)
        token, now = secrets.token_urlsafe(32), self._clock()
        grant = Grant(id_of(token), user_id, now, now + lifetime, note)
        write_privately(self._folder / grant.id, _FILE_FORMAT.dump_json(grant))
        return token

    def find(self, token: str) -> Grant | None:
        """None unless the token is valid now."""
        return self._read(self._folder / id_of(token))

    def use_up(self, token: str) -> Grant | None:
        """Finds the token and deletes it. Of several callers at once, only the one whose deletion works gets it."""
        with suppress(OSError):
            if grant := self.find(token):
                (self._folder / grant.id).unlink()
                return grant
        return None

    def all(self) -> list[Grant]:
        """The valid ones, newest first."""
        return sorted(filter(None, map(self._read, self._files())), key=lambda grant: grant.issued_at, reverse=True)

    def of(self, user_id: str) -> list[Grant]:
        return [grant for grant in self.all() if grant.user_id == user_id]

    def revoke(self, *grants: Grant) -> None:
        for grant in grants:
            (self._folder / grant.id).unlink(missing_ok=True)

    def _files(self) -> Iterator[Path]:
        return self._folder.glob("[!.]*")  # A file that is being written starts with a dot.

    def _read(self, file: Path) -> Grant | None:
        try:
            grant = _FILE_FORMAT.validate_json(file.read_bytes())
        except (OSError, ValidationError):
            return None
        return grant if self._clock() < grant.expires_at else None
