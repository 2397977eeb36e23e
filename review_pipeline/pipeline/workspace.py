"""A home with its services: what every command and asset works on."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.locks import DATABASE_VARIABLE, Locks
from review_pipeline.archive.store import Archive
from review_pipeline.home import Home
from review_pipeline.reviews.weeks import Calendar
from review_pipeline.sources.outscraper.planner import WEEKLY_PAGE
from review_pipeline.text.keywords.matcher import KeywordMatcher, load_keywords
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.presets import install_lists
from review_pipeline.text.scoring.models import Aspect, Scorer
from review_pipeline.warehouse.base import Warehouse

if TYPE_CHECKING:
    from review_pipeline.text.scoring.cortex.scorer import CortexScorer


def utc_now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Workspace:
    """Each service is made on first use, and heavy libraries are imported only then."""

    def __init__(self, home: Home, clock: Callable[[], datetime] = utc_now) -> None:
        self.home = home
        self.settings = home.settings
        self.clock = clock
        # Told what is being done, how much of it is done and how much there is. The CLI draws it.
        self.show_progress: Callable[[str, int, int], None] = lambda task, done, total: None
        self.calendar = Calendar(ZoneInfo(self.settings.timezone), self.settings.start_date)

    @classmethod
    def create(cls, home: Home, clock: Callable[[], datetime] = utc_now) -> "Workspace":
        """For work that writes: makes whatever the home lacks."""
        workspace = cls(home, clock)
        workspace.archive.mark_format()
        install_lists(home.keywords_file, home.aspects_file, home.settings.preset)
        return cls(home.create(), clock)

    @cached_property
    def archive(self) -> Archive:
        url = self.settings.archive_url or "data/archive"
        archive = Archive(url if "://" in url else str(self.home.root / Path(url).expanduser()))
        archive.check_format()
        return archive

    @cached_property
    def locks(self) -> Locks:
        # Beside the archive where it is a folder, so that machines which share it share the locks.
        folder = (self.archive.local_root or self.home.data) / ".locks"
        return Locks(folder, self.home.environment.get(DATABASE_VARIABLE))

    @property
    def usd_per_review(self) -> float:
        return self.settings.usd_per_1000_reviews / 1000

    @cached_property
    def budget(self) -> Budget:
        return Budget(
            self.archive,
            self.locks,
            self.calendar,
            monthly_usd=self.settings.monthly_budget_usd,
            weekly_round_usd=len(self.settings.places) * WEEKLY_PAGE * self.usd_per_review,
            clock=self.clock,
        )

    @cached_property
    def warehouse(self) -> Warehouse:
        if self.settings.warehouse == "snowflake":
            from review_pipeline.warehouse.snowflake.adapter import SnowflakeWarehouse

            return SnowflakeWarehouse.from_home(self.home, self.locks.hold)
        from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse

        return DuckDBWarehouse(self.home.data / "reviews.duckdb")

    @cached_property
    def keywords(self) -> KeywordMatcher:
        return KeywordMatcher(load_keywords(self.home.keywords_file))

    @cached_property
    def aspects(self) -> tuple[Aspect, ...]:
        return load_aspects(self.home.aspects_file)

    @cached_property
    def cortex(self) -> "CortexScorer | None":
        if not self.settings.uses_cortex:
            return None
        from review_pipeline.text.scoring.cortex.scorer import CortexScorer

        return CortexScorer(self.warehouse, self.archive, self.budget, self.locks, self.settings, self.aspects)

    @cached_property
    def scorer(self) -> Scorer | None:
        if self.settings.scorer == "off" or self.cortex:
            return self.cortex
        from review_pipeline.text.scoring.local.scorer import LocalScorer

        folder = self.settings.model_folder
        return LocalScorer(self.aspects, model_folder=folder and self.home.root / folder.expanduser())
