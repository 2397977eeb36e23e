"""Telling the user what runs will cost, before they do."""

from collections.abc import Sequence
from contextlib import suppress

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.opening import open_mirror
from review_pipeline.archive.pulls import known_places
from review_pipeline.archive.store import Archive
from review_pipeline.cli.terminal import print_table, say
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.ingest.due import due_places
from review_pipeline.outputs.formats import counted, counted_places
from review_pipeline.queries.check_price import price_check, price_new_places, rates_of
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.forecast import Forecast, cortex_usd, forecast_places, read_running_cost
from review_pipeline.queries.running_cost import estimate_month
from review_pipeline.text.reader import TextReader


def show_plan(home: Home, place_ids: Sequence[str], *, full: bool, offline: bool, if_due: bool, now: bool) -> None:
    mirror = open_mirror(home)
    archive = mirror.archive
    wanted = [] if offline or home.settings.offline else place_ids or list(home.settings.tracked)
    forecasts = forecast_places(
        home, archive, due_places(home, archive, wanted) if if_due else wanted, full=full, at_once=now
    )
    if forecasts:
        label = Directory.read(home.settings, mirror.warehouse).label
        print_table(("Place", "Pull", "Reviews", "Price"), [(label(each.place_id), *_row(each)) for each in forecasts])
        say("")
    say(f"Outscraper: about ${sum(forecast.usd for forecast in forecasts):.2f}. A deeper pull follows where needed.")
    if if_due and (watched := due_places(home, archive, wanted, watch=True)):
        usd = len(watched) * home.settings.usd_per_review
        say(f"The daily watch: ${usd:.3f} for {counted(len(watched), 'place')}, and a pull of each that has moved.")
    if unknown := [forecast.place_id for forecast in forecasts if forecast.review_count is None]:
        rates = rates_of(home.settings, unknown)
        say(f"Not counted: the first pull of {counted(len(unknown), 'place')} of unknown size, at {rates}.")
    if home.settings.uses_cortex:
        unseen_counts = dict.fromkeys(place_ids or known_places(home.settings, archive), 0)
        unseen_counts |= {forecast.place_id: forecast.unseen_count for forecast in forecasts}
        usd = cortex_usd(archive, TextReader(home, archive, mirror.warehouse), unseen_counts)
        say(f"Cortex: about ${usd:.2f}, besides warehouse time.")
    budget = Budget(home, archive)
    left = budget.available_usd("weekly")
    say(f"Left of this month's ${budget.monthly_usd:.2f} budget: ${left:.2f}. No run goes past it. Nothing was bought.")


def announce_first_loads(home: Home, archive: Archive, place_ids: Sequence[str]) -> None:
    """Says what the places that were never pulled can cost, before a run buys them."""
    with suppress(UserError):  # The place's own pull reports it.
        if place_ids and (first_loads := price_new_places(home, archive, place_ids).first_loads):
            say(first_loads)


def budget_advice(home: Home, archive: Archive) -> str:
    settings = home.settings
    costs = [read_running_cost(home, archive, place_id) for place_id in settings.tracked]
    month, cap = estimate_month(settings, costs), settings.monthly_budget_usd
    lines = [
        f"Tracking {counted_places(settings.tracked)} costs about ${month.usual_usd:.2f} in a usual month. The dearest "
        f"month of the coming year needs a budget of ${month.advised_usd:.2f}; the budget is ${cap:.2f}."
    ]
    if month.first_loads_usd:
        lines.append(f"Finishing the first loads costs about ${month.first_loads_usd:.2f} more, once.")
    if unknown := sum(running_cost.size is None for running_cost in costs):
        lines.append(
            f"For {counted(unknown, 'place')} not pulled yet, this counts only the smallest weekly pull: size and rate "
            "of new reviews are unknown. The dearest later month can cost several times the first load. Ask "
            "`review-pipeline status` after the first run."
        )
    unloaded = [place_id for place_id, each in zip(settings.tracked, costs, strict=True) if not each.is_loaded]
    if not settings.offline and (first_loads := price_check(home, archive, unloaded, keep=False).first_loads):
        lines.append(f"{first_loads} The next `run` begins it, or else Friday's pull.")
    if settings.uses_cortex:
        lines.append("Cortex is paid from the same budget, and is not counted here; `run --dry-run` estimates it.")
    if cap < month.own_new_usd:
        lines.append(
            f"The budget cannot cover even the new reviews of your own places, which need ${month.own_new_usd:.2f} to "
            f"${month.own_new_most_usd:.2f} in a month of five Fridays. Some will go unseen until the next month."
        )
    elif cap < month.own_new_most_usd:
        lines.append(
            "In a busy month the budget may not cover even the new reviews of your own places, which can need "
            f"${month.own_new_most_usd:.2f}."
        )
    if cap < month.advised_usd:
        lines.append(f"Raise monthly_budget_usd in {home.settings_file.name}, or some pulls may wait.")
    return "\n".join(lines)


def _row(forecast: Forecast) -> tuple[object, ...]:
    if not forecast.request:
        return "nothing is due", 0, "$0.00"
    reason = forecast.request.reason + (" (the budget holds back all or part)" if forecast.is_held_back else "")
    if forecast.review_count is None:
        return reason, "all", "unknown"
    return reason, forecast.review_count, f"${forecast.usd:.2f}"
