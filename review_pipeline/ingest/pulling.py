"""Making sure that the archive covers some weeks for many places at once."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from threading import Event

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.merges import MERGES_FOLDER, Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.orders import PREFIX_LENGTH, order_prefix, orders_folder
from review_pipeline.archive.probes import watch_folder
from review_pipeline.archive.pulls import pull_paths
from review_pipeline.archive.replays import damage_in_changed_files, family_stamps, read_history
from review_pipeline.archive.scrubbing import scrub_archive
from review_pipeline.archive.store import ERASURES_FOLDER
from review_pipeline.common.errors import UserError, WarehouseError
from review_pipeline.common.progress import show_progress
from review_pipeline.config.home import Home
from review_pipeline.ingest.demand_forecast import forecast_demand
from review_pipeline.ingest.due import due_places
from review_pipeline.ingest.purchase import Purchase, Receipt
from review_pipeline.ingest.watch import Watch
from review_pipeline.reviews.presence.progress import Reason
from review_pipeline.warehouse.schema import Slice


class Puller:
    def __init__(self, home: Home, mirror: Mirror) -> None:
        self._home, self._mirror, self._archive = home, mirror, mirror.archive
        self._budget = Budget(home, mirror.archive)

    def pull(
        self,
        place_ids: Sequence[str],
        until: datetime | None = None,
        *,
        full: bool = False,
        buy: bool = True,
        fresh_since: datetime | None = None,
    ) -> list[Receipt]:
        """Covers the weeks up to `until`, by default the open one too, for those of the places that are tracked.

        Without `buy`, it only collects the results that are paid for. With `fresh_since`, a place is checked unless it
        was since that time, and not only after six hours. One place's failure stops no other.
        """
        settings = self._home.settings
        until = (until or settings.calendar.next_close(self._home.clock())) if buy else None
        tracked = [place_id for place_id in place_ids if place_id in settings.tracked]
        if settings.offline or not tracked:
            return []
        folders = [*map(orders_folder, tracked), self._budget.folder, MERGES_FOLDER, ERASURES_FOLDER]
        receipts: list[Receipt] = []
        try:
            # With a lost archive folder, only the warehouse knows what was bought and spent.
            self._mirror.reconcile_folders(folders)
            families = Slice.of_places(Merges(self._archive).with_families(tracked))
            damaged = {each.path for place_id in tracked for each in damage_in_changed_files(self._archive, place_id)}
            self._mirror.restore_pulls(families, damaged)
        except WarehouseError as error:
            # A pull that is not made now is lost, so go on wherever the archive is plainly there.
            unsure = {place_id for place_id in tracked if not family_stamps(self._archive, place_id)}
            receipts += (Receipt(place_id, errors=[str(error)]) for place_id in unsure)
            tracked = [place_id for place_id in tracked if place_id not in unsure]
        scrub_archive(self._archive)
        if until:
            self._record_missing_demand()
        receipts += self._pull_twice(tracked, until, full, fresh_since)
        with suppress(WarehouseError):  # The receipts matter more, and loading the pulls reports the same fault.
            self._mirror.reconcile_folders(folders)
        return sorted(receipts, key=lambda receipt: receipt.place_id)

    def watch(self, place_ids: Sequence[str]) -> list[Receipt]:
        """Today's check of those of the places that are due one."""
        if not (due := due_places(self._home, self._archive, place_ids, watch=True)):
            return []
        today = self._home.settings.calendar.day_of(self._home.clock())
        folders = [*(watch_folder(place_id, today) for place_id in due), *map(orders_folder, due), self._budget.folder]
        with suppress(WarehouseError):  # The archive is plainly there, since it holds this week's pulls.
            self._mirror.reconcile_folders([*folders, ERASURES_FOLDER])
        scrub_archive(self._archive)
        self._record_missing_demand()
        receipts = self._at_once(due, lambda place_id, stop: Watch(self._home, self._archive, place_id, stop).run())
        with suppress(WarehouseError):
            self._mirror.reconcile_folders(folders)
        return sorted(receipts, key=lambda receipt: receipt.place_id)

    def _record_missing_demand(self) -> None:
        """Records the demand of places with a history but no recent purchase, so that no other run replays them."""
        for place_id in self._home.settings.tracked.keys() - self._budget.recorded_demand().keys():
            with suppress(UserError):  # The place's own pull reports it.
                if pull_paths(self._archive, place_id):
                    demand = forecast_demand(read_history(self._archive, place_id), self._home.clock())
                    self._budget.record_demand(place_id, demand, is_stopgap=True)

    def _pull_twice(
        self, place_ids: Sequence[str], until: datetime | None, full: bool, fresh_since: datetime | None
    ) -> list[Receipt]:
        """Pulls the places, then retries those held back, with what was set aside for the others and not needed."""
        is_alone = len(place_ids) == 1
        first = self._pull_all(dict.fromkeys(place_ids, full), until, fresh_since, is_last_try=is_alone)
        again = {each.place_id: full and each.held_back.reason == Reason.ASKED for each in first if each.held_back}
        if is_alone or not again:
            return first
        second = {each.place_id: each for each in self._pull_all(again, until, fresh_since, is_last_try=True)}
        return [_joined(each, second[each.place_id]) if each.place_id in second else each for each in first]

    def _pull_all(
        self, is_full: Mapping[str, bool], until: datetime | None, fresh_since: datetime | None, *, is_last_try: bool
    ) -> list[Receipt]:
        # Places with money reserved go first, since the others may be waiting for it.
        reserved = {key[:PREFIX_LENGTH] for key in self._budget.open_keys()}
        place_ids = sorted(is_full, key=lambda place_id: order_prefix(place_id) not in reserved)

        def buy(place_id: str, stop: Event) -> Receipt:
            purchase = Purchase(self._home, self._archive, place_id, stop, is_last_try=is_last_try)
            return purchase.run(until, full=is_full[place_id], fresh_since=fresh_since)

        return self._at_once(place_ids, buy)

    def _at_once(self, place_ids: Sequence[str], buy: Callable[[str, Event], Receipt]) -> list[Receipt]:
        stop = Event()
        receipts: list[Receipt] = []
        show_progress("Pulling places", 0, len(place_ids))
        with ThreadPoolExecutor(self._home.settings.concurrent_pulls) as pool:
            try:
                futures = [pool.submit(self._buy_for, place_id, buy, stop) for place_id in place_ids]
                for future in as_completed(futures):
                    receipts.append(future.result())
                    show_progress("Pulling places", len(receipts), len(place_ids))
            finally:
                stop.set()
        return receipts

    def _buy_for(self, place_id: str, buy: Callable[[str, Event], Receipt], stop: Event) -> Receipt:
        try:
            # Coverage is read under the lock: a concurrent run may just have bought what this one wants.
            with self._archive.locks.hold(f"place {place_id}"):
                return buy(place_id, stop)
        except UserError as error:
            return Receipt(place_id, errors=[str(error)])


def _joined(first: Receipt, second: Receipt) -> Receipt:
    return replace(
        second,
        billed_count=first.billed_count + second.billed_count,
        has_answer=first.has_answer or second.has_answer,
        errors=first.errors + second.errors,
        warnings=first.warnings + second.warnings,
    )
