"""What `status` prints."""

from datetime import UTC, datetime

from review_pipeline.archive.budget import Budget
from review_pipeline.cli.plan import budget_advice
from review_pipeline.cli.terminal import print_table, say
from review_pipeline.home import Home
from review_pipeline.outputs.formats import counted
from review_pipeline.queries.forecast import forecast_places
from review_pipeline.queries.overview import PlaceOverview, place_overviews
from review_pipeline.services import open_mirror
from review_pipeline.settings import Settings
from review_pipeline.text.reader import TextReader


def show_status(home: Home) -> None:
    mirror, settings = open_mirror(home.existing()), home.settings
    budget, reader = Budget(home, mirror.archive), TextReader(home, mirror.archive, mirror.warehouse)
    places = place_overviews(settings, mirror.warehouse, budget)
    headers = ("Place", "Role", "Last pull", "Live", "Missing", "Removed", "Google", "Spent")
    print_table(headers, [_row(settings, place) for place in places])
    say("")
    for place in places:
        if place.trouble:
            say(f"{place.name}: the last pull had a problem. {place.trouble}")
    cortex = f", ${spent:.2f} of it on Cortex (estimated)" if (spent := budget.spent_usd("cortex")) else ""
    say(f"Spent in {budget.month}: ${budget.spent_usd():.2f} of the ${budget.monthly_usd:.2f} budget{cortex}.")
    if reader.is_scoring and (unscored := sum(place.text_count - place.scored_count for place in places)):
        say(f"{counted(unscored, 'text')} waiting for a score{_cortex_failures(reader)}. `run` tries again.")
    if settings.offline:
        say("This home is offline: it buys no pulls.")
    elif settings.places:
        forecasts = forecast_places(home, mirror.archive, list(settings.tracked))
        for forecast in forecasts:
            if forecast.request and forecast.is_held_back:
                need = f"about ${forecast.usd:.2f}" if forecast.review_count else "more than is left"
                say(f"{forecast.place_id}: the budget holds back a pull ({forecast.request.reason}); it needs {need}.")
        say(budget_advice(home, mirror.archive, forecasts))


def _row(settings: Settings, place: PlaceOverview) -> tuple[object, ...]:
    tracked = settings.tracked.get(place.place_id)
    return (
        place.name if place.name == place.place_id else f"{place.name}\n{place.place_id}",
        "imported" if not tracked else "competitor" if tracked.competitor else "own",
        _local(settings, place.last_pulled_at),
        place.review_count - place.missing_count - place.removed_count,
        place.missing_count,
        place.removed_count,
        place.google_total,
        f"${place.spent_usd:.2f}",
    )


def _local(settings: Settings, moment: datetime | None) -> str:
    return f"{moment.replace(tzinfo=UTC).astimezone(settings.calendar.zone):%Y-%m-%d %H:%M}" if moment else "never"


def _cortex_failures(reader: TextReader) -> str:
    return f" ({failed:,} failed in Cortex)" if reader.cortex and (failed := reader.cortex.failure_count()) else ""
