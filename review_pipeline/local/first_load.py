"""A long first load: the app is made usable first, and then the reviews are read, the newest first."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from time import monotonic

import dagster as dg

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.opening import open_warehouse
from review_pipeline.archive.replays import read_replay
from review_pipeline.common.errors import UserError
from review_pipeline.common.progress import report_event
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Settings
from review_pipeline.defs.assets import build_assets
from review_pipeline.defs.assets.statements import MAY_FAIL
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.runs import REPORT_JOB
from review_pipeline.outputs.formats import counted
from review_pipeline.reviews.versions import Version
from review_pipeline.text.reader import LOCAL_BATCH, SENTIMENT, TextReader, postponing
from review_pipeline.warehouse.schema import Row

LONG_FROM = 2000  # Texts. Fewer are read in about a minute, which is not worth an early round.
_NEWEST_SHARE = 0.1
_TASK = "Reading reviews, newest first"
_NOTE = "Reviews, ratings and the inbox are ready. Praise and complaints leave out the reviews that are not read yet."
_SCORED = "SELECT place_id, COUNT(*) AS total FROM review_sentiment GROUP BY place_id"
_WRITTEN = "SELECT place_id, COUNT(review_text) AS total FROM parsed_reviews GROUP BY place_id"


def is_read_in_steps(settings: Settings) -> bool:
    """Whether a long first load has early rounds. With Cortex, they would buy summaries of a part of the reviews."""
    return settings.scorer != "off" and not settings.uses_cortex


def is_unfinished(home: Home) -> bool:
    """Whether a long first load was stopped with many texts unread. It replays no pull, so `ui` starts at once."""
    if is_read_in_steps(home.settings):
        with suppress(UserError), closing(open_warehouse(home)) as warehouse:  # A new home has no tables.
            written, scored = (_by_place(warehouse.select_if_there(sql)) for sql in (_WRITTEN, _SCORED))
            return bool(_places_behind(written, scored))
    return False


def find_backlog(mirror: Mirror, reader: TextReader, place_ids: Collection[str]) -> list[str]:
    """The texts that have no score, newest first, or none if they are few.

    The texts come from the archive, since parsed_reviews may not hold them yet. The scores are counted in their
    table, so after an upgrade the old ones stay on show until the new ones replace them.
    """

    def written(place_id: str) -> Iterator[Version]:
        versions = read_replay(mirror.archive, place_id, keep=True).history.versions
        return (each for each in versions if each.review.review_text)

    scored, dated = _by_place(mirror.warehouse.select(_SCORED)), []
    for place_id in _places_behind(Counter(key for key in place_ids for _ in written(key)), scored):
        found = [(each.review.reviewed_at, each.review.review_text or "") for each in written(place_id)]
        known = reader.recall(SENTIMENT, [text for _, text in found]) if place_id in scored else {}
        dated += [(at, text) for at, text in found if text not in known]
    texts = list(dict.fromkeys(text for _, text in sorted(dated, reverse=True)))
    return texts if len(texts) >= LONG_FROM else []


def _places_behind(written: Counter[str], scored: Counter[str]) -> list[str]:
    """The places that have more texts than scores, or none if the unread texts are few in all."""
    unread = written - scored
    return [*unread] if unread.total() >= LONG_FROM else []


def _by_place(rows: Iterable[Row]) -> Counter[str]:
    return Counter({row["place_id"]: row["total"] for row in rows})


def read_backlog(reader: TextReader, texts: Sequence[str], publish: Callable[[], None]) -> None:
    """Reads and stores the texts in order. It calls `publish` before the first, and again after the newest tenth.

    If a model fails it stops, and leaves the error to the assets that need the model.
    """
    starts = range(0, len(texts), LOCAL_BATCH)
    publish_at = {0, math.ceil(len(starts) * _NEWEST_SHARE) * LOCAL_BATCH}
    characters, read, seconds = sum(map(len, texts)), 0, 0.0
    for start in starts:
        if start in publish_at:
            with postponing(texts[start:]):
                publish()
        left = time_left(seconds / read * characters) if read else ""
        report_event("progress", task=_TASK, done=start, total=len(texts), left=left, note=_NOTE)
        batch, began = texts[start : start + LOCAL_BATCH], monotonic()
        if reader.complete(SENTIMENT, batch, is_shown=False).error:
            return
        characters -= (size := sum(map(len, batch)))
        if start:  # The first batch also downloads and loads the models.
            read, seconds = read + size, seconds + monotonic() - began
    if texts:
        report_event("progress", task=_TASK, done=len(texts), total=len(texts), left="", note=_NOTE)


def time_left(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return f"about {counted(minutes, 'minute')} left" if minutes < 100 else f"about {round(minutes / 60)} hours left"


def early_round(layout: Layout) -> dg.RunRequest:
    """The round's tables and the report. Messages and copies wait until every review is read."""
    assets = build_assets(layout)
    of_round = dg.AssetSelection.assets(*(each for each in assets if not each.partitions_def))
    selection = of_round & dg.AssetSelection.assets(*layout.keys("report", *MAY_FAIL)).upstream()
    return dg.RunRequest(job_name=REPORT_JOB, asset_selection=sorted(selection.resolve(assets, allow_missing=True)))
