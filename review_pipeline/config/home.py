"""The folder that holds one user's settings, secrets, data and reports."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from io import StringIO
from pathlib import Path

import tomlkit
from dotenv import dotenv_values
from filelock import FileLock

from review_pipeline.common.cache import Cache
from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.place_entries import with_id_changed, with_places
from review_pipeline.config.settings import (
    ENV_PREFIX,
    MAX_SETTINGS_BYTES,
    Place,
    Settings,
    default_start_date,
    parse_settings,
    read_settings_text,
)
from review_pipeline.config.users import Users
from review_pipeline.config.variables import inherited_variables, refuse_near_misses
from review_pipeline.reviews.user_actions import COMMAND_LINE

HOME_VARIABLE = "REVIEW_PIPELINE_HOME"

_NEW_SETTINGS = """\
# Settings of this review-pipeline home. Secrets go in .env, never here.
# `review-pipeline add PLACE` lists a place at the end of this file.

# The first weekly partition. It also holds every older review.
start_date = {start_date}

# Remove the # to change a default.
# monthly_budget_usd = 10
# timezone = "America/Los_Angeles"
# preset = "general"     # or dental, medical, restaurant, hotel, home_services, auto_services
# daily_watch = false    # true checks each of your places daily, and adds 50 to 70% to its cost
# backup_folder = ''     # a USB drive, or a folder that a cloud drive syncs
# warehouse = "duckdb"   # or snowflake
# scorer = "auto"        # or local, cortex, off
"""


def utc_now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class Home:
    """One user's folder. It reads its files once; `reread` gives a `Home` that sees later edits."""

    root: Path
    clock: Callable[[], datetime] = field(default_factory=lambda: utc_now)
    overrides: Mapping[str, str] = field(default_factory=dict)  # Variables that come before all others; empty unsets.
    actor: str = COMMAND_LINE  # Who is using it. The app sets this for each request.

    @classmethod
    def locate(cls, folder: str | Path | None = None) -> "Home":
        return cls(Path(folder or os.environ.get(HOME_VARIABLE) or ".").expanduser().resolve())

    def reread(self) -> "Home":
        return replace(self)

    def with_settings(self, **values: object) -> "Home":
        """Overrides the settings that are not None, for this object alone."""
        given = {ENV_PREFIX + name.upper(): str(value) for name, value in values.items() if value is not None}
        return replace(self, overrides={**self.overrides, **given}) if given else self

    @property
    def settings_file(self) -> Path:
        return self.root / "review_pipeline.toml"

    @property
    def keywords_file(self) -> Path:
        return self.root / "keywords.csv"

    @property
    def aspects_file(self) -> Path:
        return self.root / "aspects.csv"

    @property
    def people_file(self) -> Path:
        return self.root / "people.csv"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def cache(self) -> Cache:
        return Cache(self.data / "cache")

    @property
    def database_file(self) -> Path:
        return self.data / "reviews.duckdb"

    @property
    def parquet_folder(self) -> Path:
        return self.data / "parquet"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def report_file(self) -> Path:
        """The first page of the whole home's report. It exists once a round has run."""
        return self.reports / "index.html"

    @cached_property
    def _dotenv_text(self) -> str:
        return read_settings_text(self.root / ".env")

    @cached_property
    def environment(self) -> Mapping[str, str]:
        """The process's variables over those of `.env`."""
        stored = dotenv_values(stream=StringIO(self._dotenv_text), interpolate=False)
        inherited = inherited_variables(self.settings_file, os.environ)
        given = {name: value for name, value in (*stored.items(), *inherited.items()) if value}
        return {name: value for name, value in {**given, **self.overrides}.items() if value}

    @cached_property
    def settings(self) -> Settings:
        # Not in `environment`, which must give the alert addresses while the settings are broken.
        refuse_near_misses(self.root / ".env", self._dotenv_text, os.environ)
        return parse_settings(read_settings_text(self.settings_file), self.environment, self.settings_file)

    def existing(self) -> "Home":
        """Raises unless the home exists, so that a command which only reads leaves none in the wrong folder."""
        if not self.settings_file.exists():
            raise UserError(
                f"{self.root} is not a review-pipeline home. Name yours with --home, or start with `review-pipeline "
                "add`, `import` or `demo`."
            )
        return self

    def create(self) -> "Home":
        """Make the settings file if it is missing, and pin its start date so that partitions do not drift."""
        if "start_date" in self.reread().settings.model_fields_set and self.settings_file.exists():
            return self.reread()
        with self.settings_lock():
            if not self.settings_file.exists():
                write_atomically(self.settings_file, _NEW_SETTINGS.format(start_date=default_start_date()).encode())
        return self.set_defaults(start_date=default_start_date())

    def set_defaults(self, **values: object) -> "Home":
        """Write the top-level settings that the file does not have yet."""
        with self.settings_lock():
            text = read_settings_text(self.settings_file)
            if absent := {name: value for name, value in values.items() if name not in tomlkit.parse(text)}:
                write_atomically(self.settings_file, (tomlkit.dumps(absent) + text).encode())
        return self.reread()

    def track(self, places: Sequence[Place]) -> "Home":
        """Add places to the settings, or update the fields that were given: all or none. The user's comments stay."""
        return self.edit_settings(lambda text: with_places(text, places))

    def rename_place(self, old_id: str, new_id: str, places: Sequence[Place]) -> "Home":
        """Give the old id's entry the new id, in place of any entry of that id, then track `places`."""
        return self.edit_settings(lambda text: with_places(with_id_changed(text, old_id, new_id), places))

    def edit_settings(self, change: Callable[[str], str]) -> "Home":
        self.create()
        with self.settings_lock():
            text = change(read_settings_text(self.settings_file))
            if len(content := text.encode()) > MAX_SETTINGS_BYTES:
                raise UserError(
                    f"These places would take the settings past {MAX_SETTINGS_BYTES:,} bytes. Use two homes."
                )
            after = parse_settings(text, self.environment, self.settings_file, heading="Nothing was changed, because:")
            if (users := Users(self.data)).exist():  # A group that ends loses its users, and a new one has none.
                users.keep_groups(self.reread().settings.groups)
                users.keep_groups(after.groups)
            write_atomically(self.settings_file, content)
        return self.reread()

    def settings_lock(self) -> FileLock:
        self.data.mkdir(parents=True, exist_ok=True)
        return FileLock(self.data / "settings.lock")
