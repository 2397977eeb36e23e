"""The Friday pull."""

from collections.abc import Iterator
from datetime import date, datetime

import dagster as dg

from review_pipeline.archive.pulls import last_pull_time
from review_pipeline.defs.partitions import CRON_FRIDAY, range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB
from review_pipeline.home import Home
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.reviews.weeks import CLOSING_HOUR, WEEK

SCHEDULE_NAME = "friday_pull"
_WEEKS_BACK = 5


def build_schedule(home: Home) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=SCHEDULE_NAME,
        job_name=PIPELINE_JOB,
        cron_schedule=f"0 {CLOSING_HOUR} * * {CRON_FRIDAY}",
        execution_timezone=home.settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def friday_pull(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        """One run per tracked place: the open week and the five before it, or back to the oldest missed week."""
        workspace = Workspace.create(Home(home.root))
        register_places(context.instance, workspace)
        for place_id in workspace.settings.tracked:
            first, last = _weeks_to_pull(workspace, place_id, context.scheduled_execution_time)
            yield dg.RunRequest(run_key=f"{place_id} {last}", tags=range_tags([place_id], first, last))

    return friday_pull


def _weeks_to_pull(workspace: Workspace, place_id: str, tick: datetime) -> tuple[date, date]:
    calendar = workspace.calendar
    # Dagster's "test" button offers future ticks, whose weeks have not begun.
    last = max(calendar.week_of(min(tick, workspace.clock())), calendar.first_week)
    pulled_at = last_pull_time(workspace.archive, place_id)
    first = min(last - WEEK * _WEEKS_BACK, calendar.week_of(pulled_at) if pulled_at else calendar.first_week)
    return max(first, calendar.first_week), last
