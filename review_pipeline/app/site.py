"""What outlasts a request. None of it is needed after a restart."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from threading import Lock

from cachetools import LRUCache, TTLCache

from review_pipeline.access.accounts import Accounts
from review_pipeline.access.emailed_links import LinkMailer
from review_pipeline.access.limits import RateLimit
from review_pipeline.app.import_draft import ImportDraft
from review_pipeline.app.jobs import Jobs
from review_pipeline.archive.opening import open_warehouse
from review_pipeline.config.home import Home
from review_pipeline.config.users import User
from review_pipeline.demo.home import demo_within
from review_pipeline.warehouse.base import Warehouse

_DRAFT_BYTES = 500_000_000
_DRAFT_SECONDS = 4 * 3600
_TRIES_BY_A_CLIENT, _WAIT_AFTER_TRIES = 10, timedelta(minutes=15)


@dataclass(frozen=True)
class FlashMessage:
    """What the next page tells of an action, and the form that takes it back."""

    text: str
    undo_path: str | None = None
    undo_fields: Mapping[str, str] | None = None
    link: str = ""  # A user's new link, which is shown once.


class Site:
    def __init__(self, home: Home, dagster_url: str, dagster_status: Callable[[], str]) -> None:
        """`dagster_status` gives "starting", "up" or "down"."""
        self.home, self.dagster_url, self.dagster_status = home, dagster_url, dagster_status
        self.accounts = Accounts(home)
        self.link_mailer = LinkMailer(home, self.accounts)
        self.failed_links = RateLimit(_TRIES_BY_A_CLIENT, _WAIT_AFTER_TRIES, home.clock)
        self.link_requests = RateLimit(_TRIES_BY_A_CLIENT, _WAIT_AFTER_TRIES, home.clock)
        self.demo_home = demo_within(home)
        self.jobs = Jobs()
        self.editing = Lock()  # Held from reading a file to writing it back.
        self._lock = Lock()
        self._flashes: LRUCache[tuple[object, ...], FlashMessage] = LRUCache(1000)
        self._drafts: TTLCache[str, ImportDraft] = TTLCache(
            _DRAFT_BYTES, _DRAFT_SECONDS, getsizeof=lambda draft: draft.size
        )
        self._idle: dict[object, list[Warehouse]] = defaultdict(list)

    def remember(self, user: User, flash: FlashMessage) -> str:
        with self._lock:
            self._flashes[user.id, user.role, user.groups, key := secrets.token_hex(8)] = flash
        return key

    def recall(self, user: User, key: str) -> FlashMessage | None:
        """Only its own user gets a message, and only while their role and groups are the same."""
        with self._lock:
            return self._flashes.get((user.id, user.role, user.groups, key))

    def remember_draft(self, draft: ImportDraft) -> str:
        with self._lock:
            self._drafts[key := secrets.token_hex(8)] = draft
        return key

    def recall_draft(self, key: str) -> ImportDraft | None:
        with self._lock:
            return self._drafts.get(key)

    def drop_drafts(self) -> None:
        """Forgets the uploads and messages that wait in memory, which may name a reviewer who is being erased."""
        with self._lock:
            self._drafts.clear()
            self._flashes.clear()

    @contextmanager
    def borrowed_warehouse(self, home: Home) -> Iterator[Warehouse]:
        """Lends a warehouse from a pool. Opening one is slow, and each serves only one request at a time."""
        login = sorted(item for item in home.environment.items() if item[0].startswith("SNOWFLAKE_"))
        with self._lock:
            idle = self._idle[home.root, home.settings.warehouse, home.settings.snowflake_connection, *login]
            warehouse = idle.pop() if idle else open_warehouse(home)
        with warehouse.at_work():
            yield warehouse
        idle.append(warehouse)

    def close(self) -> None:
        self.jobs.stop()
        for idle in self._idle.values():
            for warehouse in idle:
                warehouse.close()
