"""Making sure that the archive covers some weeks for many places at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from datetime import datetime
from threading import Event

from review_pipeline.archive.mirror import gather_holdings, mirror_folders, read_holdings
from review_pipeline.archive.orders import PREFIX_LENGTH, order_prefix, orders_folder
from review_pipeline.archive.pulls import pull_paths
from review_pipeline.errors import UserError, WarehouseError
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.sources.outscraper.purchase import Purchase, Receipt


def pull_places(
    workspace: Workspace,
    place_ids: Sequence[str],
    until: datetime | None = None,
    *,
    full: bool = False,
    buy: bool = True,
) -> list[Receipt]:
    """Covers the weeks up to `until`, by default the open one too, for those of the places that are in the settings.

    Without `buy`, it only collects the results that are paid for. One place's failure stops no other.
    """
    until = (until or workspace.calendar.next_close(workspace.clock())) if buy else None
    tracked = [place_id for place_id in place_ids if place_id in workspace.settings.tracked]
    if workspace.settings.offline or not tracked:
        return []
    folders = [*map(orders_folder, tracked), workspace.budget.folder]
    try:
        # With a lost archive folder, only the warehouse knows what was bought and spent.
        mirror_folders(workspace, folders)
        for _ in gather_holdings(workspace, tracked):
            pass
    except WarehouseError:
        # A pull that is not made now is lost, so go on wherever the archive is plainly there.
        tracked = [place_id for place_id in tracked if pull_paths(workspace.archive, place_id)]
        if not tracked:
            raise
    # Places with money reserved go first, since the others may be waiting for it.
    reserved = {key[:PREFIX_LENGTH] for key in workspace.budget.open_keys()}
    tracked.sort(key=lambda place_id: order_prefix(place_id) not in reserved)

    stop = Event()
    receipts: list[Receipt] = []
    workspace.show_progress("Pulling places", 0, len(tracked))
    with ThreadPoolExecutor(workspace.settings.concurrent_pulls) as pool:
        try:
            futures = [pool.submit(_pull_place, workspace, place_id, until, full, stop) for place_id in tracked]
            for future in as_completed(futures):
                receipts.append(future.result())
                workspace.show_progress("Pulling places", len(receipts), len(tracked))
        finally:
            stop.set()
    with suppress(WarehouseError):  # The receipts matter more, and loading the pulls reports the same fault.
        mirror_folders(workspace, folders)
    return sorted(receipts, key=lambda receipt: receipt.place_id)


def _pull_place(workspace: Workspace, place_id: str, until: datetime | None, full: bool, stop: Event) -> Receipt:
    try:
        # Coverage is read under the lock: a concurrent run may just have bought what this one wants.
        with workspace.locks.hold(f"place {place_id}"):
            pulls = read_holdings(workspace.archive, place_id).pulls
            return Purchase(workspace, place_id, pulls, stop).run(until, full=full)
    except UserError as error:
        return Receipt(place_id, errors=[str(error)])
