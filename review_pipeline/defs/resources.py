"""What the assets work with. A field that is left empty takes its value from the home's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from review_pipeline.actions.new_home import prepare_home
from review_pipeline.archive.locks import RUNS_LOCK
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.opening import open_archive
from review_pipeline.archive.scrubbing import scrub_archive
from review_pipeline.archive.store import Archive
from review_pipeline.config.home import Home
from review_pipeline.defs.failures import explained
from review_pipeline.defs.internals.features import OF_RUNS, warnings_for
from review_pipeline.defs.io_managers import DuckDBIOManager, WarehouseIOManager
from review_pipeline.defs.recorder import Recorder
from review_pipeline.defs.runs import run_lock
from review_pipeline.ingest.pulling import Puller
from review_pipeline.text.reader import TextReader


class HomeResource(dg.ConfigurableResource[Home]):
    """The folder with the settings, secrets and lists. Each run reads it afresh."""

    folder: str

    def create_resource(self, context: dg.InitResourceContext) -> Home:
        with explained():
            return prepare_home(Home(Path(self.folder)))


class ArchiveResource(dg.ConfigurableResource[Archive]):
    """Every pull, order and payment: the one thing that cannot be rebuilt."""

    home: dg.ResourceDependency[Home]
    url: str | None = Field(default=None, description="A folder or an fsspec address, in place of archive_url.")

    def create_resource(self, context: dg.InitResourceContext) -> Archive:
        with explained():
            return open_archive(self.home.with_settings(archive_url=self.url))


class MirrorResource(dg.ConfigurableResource[Mirror]):
    """The archive beside its second copy in the warehouse."""

    home: dg.ResourceDependency[Home]
    archive: dg.ResourceDependency[Archive]
    io_manager: dg.ResourceDependency[WarehouseIOManager]

    def create_resource(self, context: dg.InitResourceContext) -> Mirror:
        if self.io_manager.home.root != self.home.root:  # Each would be filled with the other's pulls.
            raise dg.Failure("Give reviews_home and the IO manager the same folder.")
        return Mirror(self.archive, self.io_manager.warehouse)


class OutscraperResource(dg.ConfigurableResource[Puller]):
    """Buys pulls within the home's budget. The key comes from OUTSCRAPER_API_KEY, never from a run's configuration."""

    home: dg.ResourceDependency[Home]
    mirror: dg.ResourceDependency[Mirror]
    concurrent_pulls: int | None = Field(default=None, description="Places pulled at once by one run.")
    poll_deadline_seconds: float | None = Field(default=None, description="How long a run waits for a result.")

    def create_resource(self, context: dg.InitResourceContext) -> Puller:
        chosen = {"concurrent_pulls": self.concurrent_pulls, "poll_deadline_seconds": self.poll_deadline_seconds}
        with explained():
            return Puller(self.home.with_settings(**chosen), self.mirror)


class TextResource(dg.ConfigurableResource[TextReader]):
    """The keyword and aspect lists, and the scorer: a local model or Cortex."""

    home: dg.ResourceDependency[Home]
    mirror: dg.ResourceDependency[Mirror]
    scorer: str | None = Field(default=None, description="auto, local, cortex or off.")
    model_folder: str | None = Field(default=None, description="Load the local models from here.")

    def create_resource(self, context: dg.InitResourceContext) -> TextReader:
        home = self.home.with_settings(scorer=self.scorer, model_folder=self.model_folder)
        with explained():
            return TextReader(home, self.mirror.archive, self.mirror.warehouse)


class RecorderResource(dg.ConfigurableResource[Recorder]):
    """Names a run's businesses and records its figures and checks. Its lock shows that the run is alive."""

    home: dg.ResourceDependency[Home]
    mirror: dg.ResourceDependency[Mirror]
    text: dg.ResourceDependency[TextReader]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Recorder]:
        for warning in warnings_for(OF_RUNS):
            (context.log or dg.get_dagster_logger()).warning(warning)
        lock = run_lock(context.run.run_id if context.run else "")
        archive = self.mirror.archive
        with archive.locks.hold(lock), archive.locks.share(RUNS_LOCK), self.mirror.warehouse.at_work():
            with explained():
                scrub_archive(archive)
            yield Recorder(self.home, self.mirror, self.text)


# How an asset, an op or the schedule asks for a resource.
HomeParam = dg.ResourceParam[Home]
MirrorParam = dg.ResourceParam[Mirror]
OutscraperParam = dg.ResourceParam[Puller]
RecorderParam = dg.ResourceParam[Recorder]


def io_manager_key(home: Home) -> str:
    return f"reviews_{home.settings.warehouse}_io_manager"


def build_resources(home: Home, snowflake: object | None) -> dict[str, Any]:
    """The resources, under keys that no other team would choose. Configured at launch, so a run shares them."""
    folder = HomeResource.configure_at_launch(folder=str(home.root))
    archive = ArchiveResource.configure_at_launch(home=folder)
    resources: dict[str, Any] = {"reviews_home": folder, "reviews_archive": archive}
    if home.settings.warehouse == "snowflake":
        # Importing Snowflake's libraries takes seconds, which a run on DuckDB should not pay.
        from review_pipeline.defs.snowflake import HomeSnowflakeResource, SnowflakeIOManager

        account = resources["reviews_snowflake"] = snowflake or HomeSnowflakeResource(folder=str(home.root))
        io_manager: Any = SnowflakeIOManager.configure_at_launch(folder=str(home.root), snowflake=account)
    else:
        io_manager = DuckDBIOManager.configure_at_launch(folder=str(home.root))
    mirror = MirrorResource.configure_at_launch(home=folder, archive=archive, io_manager=io_manager)
    text = TextResource.configure_at_launch(home=folder, mirror=mirror)
    return resources | {
        io_manager_key(home): io_manager,
        "reviews_mirror": mirror,
        "reviews_outscraper": OutscraperResource.configure_at_launch(home=folder, mirror=mirror),
        "reviews_text": text,
        "reviews_recorder": RecorderResource.configure_at_launch(home=folder, mirror=mirror, text=text),
    }
