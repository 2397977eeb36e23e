"""Each place's health, from the archive, the settings and the time. No table is needed, so none can be behind."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from review_pipeline.archive.blocked_attempts import BlockedAttempt, open_blocked_attempts
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.probes import recent_troubles
from review_pipeline.archive.pulls import known_places
from review_pipeline.archive.store import Archive
from review_pipeline.common.problems import Problem, joined
from review_pipeline.config.home import Home
from review_pipeline.queries.pull_summary import LONG_AGO, PullSummary, is_pulled_by_us, read_pull_summary
from review_pipeline.queries.schedule import ScheduleFault, schedule_fault
from review_pipeline.reviews.health import GRACE, SCHEDULE_FAULTS, Health, State, overdue_at
from review_pipeline.reviews.models import Outcome
from review_pipeline.reviews.sites import business_of, is_google

DAMAGE = "damage"
_RETRIED = "It is tried again by itself while " + Problem.APP() + " or the hourly timer is running."
_OF_SCHEDULE = {  # The problem, and the advice.
    State.STOPPED: (
        "The automatic checks are switched off.",
        "Switch them on under Activity in the app, or under Automation in Dagster.",
    ),
    State.STALLED: (
        "The automatic checks are not running, because Dagster is down.",
        "Check by hand until they are. The cause is in data/dagster.log.",
    ),
}


def read_health(home: Home, archive: Archive, place_ids: Iterable[str], *, keep: bool = False) -> dict[str, Health]:
    """Each place's health. It writes nothing, except to the cache with `keep`."""
    summaries = {place_id: read_pull_summary(home, archive, place_id, keep=keep) for place_id in place_ids}
    # An undated import dates each place by its own newest review, yet the file is as recent as any place in it,
    # whether that place was asked about or not.
    file_ends: dict[str | None, datetime] = {}
    for place_id in known_places(home.settings, archive) if any(s.latest_file for s in summaries.values()) else ():
        if not is_pulled_by_us(home, place_id):
            each = summaries.get(place_id) or read_pull_summary(home, archive, place_id, keep=keep)
            if each.latest_file and each.pulled_at:
                file_ends[each.latest_file] = max(each.pulled_at, file_ends.get(each.latest_file, LONG_AGO))
    fault = schedule_fault(home, archive.locks)
    return {
        place_id: _Examination(
            home, archive, place_id, replace(each, pulled_at=file_ends.get(each.latest_file, each.pulled_at))
        ).health(fault)
        for place_id, each in summaries.items()
    }


def _with_schedule_fault(found: Health, fault: ScheduleFault) -> Health:
    """Adds that the automatic checks are not running. A place's own problem stays first, with this as advice."""
    problem, advice = _OF_SCHEDULE[fault.state]
    if found.state in (State.FINE, State.NEVER_PULLED, State.OVERDUE):
        return Health(fault.state, fault.since, f"{problem} {found.problem}".strip(), advice)
    return replace(found, advice=joined(" ", [found.advice, problem, advice]))


class _Examination:
    def __init__(self, home: Home, archive: Archive, place_id: str, summary: PullSummary) -> None:
        self._settings, self._now, self._place_id, self._summary = home.settings, home.clock(), place_id, summary
        self._is_pulled = is_pulled_by_us(home, place_id)
        self._blocked_attempts: Sequence[BlockedAttempt] = (
            open_blocked_attempts(archive, place_id, summary.bought_count) if self._is_pulled else ()
        )
        today = self._settings.calendar.day_of(self._now)
        self._unwatched = recent_troubles(archive, place_id, today) if self._settings.daily_watch else {}
        merges = Merges(archive).by_old_id.values() if self._is_pulled and not summary.is_listed_under_own_id else ()
        moves = (merge.at for merge in merges if merge.new_id == place_id and is_google(place_id))
        self._merged_at = max(moves, default=None)

    def health(self, fault: ScheduleFault | None) -> Health:
        summary = self._summary
        found = self._emptied() or self._moved() or self._failing("" if fault else _RETRIED) or self._held_back()
        found = found or self._awaits_new_listing() or self._by_age()
        if fault and self._is_pulled:
            found = _with_schedule_fault(found, fault)
        due_at = summary.pulled_at and overdue_at(self._settings.calendar, summary.pulled_at)
        is_only_late = found.is_fine or found.state in SCHEDULE_FAULTS
        tries = (summary.last_bought_at, *(each.at for each in self._blocked_attempts))
        return replace(
            found,
            is_stale=bool(due_at and self._now > due_at - (timedelta(0) if is_only_late else GRACE)),
            notes=[note for note in dict.fromkeys(self._notes()) if note != found.problem],
            misdated=summary.future_dates[-1] if summary.future_dates else None,
            overdue_at=due_at,
            tried_at=max(filter(None, tries), default=None),
        )

    def _emptied(self) -> Health | None:
        if not (emptied := self._summary.emptied):
            return None
        count = f"all {emptied.review_count:,} reviews" if emptied.review_count > 1 else "its only review"
        problem = f"Google shows no reviews for this listing: {count} {'are' if emptied.review_count > 1 else 'is'} "
        problem += "no longer shown." if emptied.is_confirmed else "missing."
        ask = Problem.OPEN_CASE(place_id=self._place_id)
        advice = "Look at the listing on Google. If they are gone there too, " + ask + " Google's support."
        if self._summary.may_be_outage:
            problem += " It may be an outage of the source."
        return Health(State.EMPTIED, emptied.since, problem, advice, f"{emptied.since:%F} {emptied.is_confirmed}")

    def _moved(self) -> Health | None:
        """MOVED if Google answers for another id or has dropped this one. An id that never worked is a mistake."""
        if not (failure := self._summary.failure):
            return None
        if failure.fault == Outcome.WRONG_PLACE or (failure.fault == Outcome.UNKNOWN_PLACE and self._summary.has_data):
            return Health(State.MOVED, failure.fault_since, failure.message, cause=failure.fault)
        return None

    def _failing(self, retry_advice: str) -> Health | None:
        if self._summary.damage:
            return Health(State.FAILING, None, self._summary.damage, cause=DAMAGE)
        failure, blocked = self._summary.failure, [each for each in self._blocked_attempts if each.kind == "failure"]
        if self._blocked_attempts and self._blocked_attempts[-1].kind == "failure":
            since = failure.since if failure else blocked[0].at
            return Health(State.FAILING, since, blocked[-1].message, retry_advice, "failure")
        if not failure or self._blocked_attempts:
            return None
        advice = "" if failure.fault == Outcome.UNKNOWN_PLACE else retry_advice
        return Health(State.FAILING, failure.since, failure.message, advice, failure.fault)

    def _held_back(self) -> Health | None:
        if not self._blocked_attempts or self._is_overdue(self._blocked_attempts[-1].at):
            return None
        return Health(State.HELD_BACK, self._blocked_attempts[0].at, self._blocked_attempts[-1].message)

    def _awaits_new_listing(self) -> Health | None:
        """MOVED from a merge until the new id is pulled, since that id may have lost reviews or be mistyped."""
        if not self._merged_at:
            return None
        return Health(
            State.MOVED, self._merged_at, "Its new id has not been pulled yet.", Problem.CHECK_NOW(), "merged"
        )

    def _by_age(self) -> Health:
        how = "Import a newer file, or " + Problem.ADD() + "."
        if self._is_pulled:
            how = Problem.CHECK_NOW() + " To have it pulled every Friday, keep " + Problem.APP()
            how += " or the hourly timer running."
        elif self._place_id in self._settings.tracked:
            how = "This home is offline: import a newer file, or remove `offline = true` from the settings."
        elif not is_google(self._place_id):
            how = "Import a newer file."
        if not (pulled_at := self._summary.pulled_at):
            return Health(State.NEVER_PULLED, None, "Its reviews have not been pulled yet.", how)
        # An imported listing adds to its business's reviews, and nothing promises to keep it up to date.
        is_extra = business_of(self._place_id) != self._place_id and self._place_id not in self._settings.tracked
        if is_extra or not self._is_overdue(pulled_at):
            return Health(State.FINE, pulled_at)
        calendar = self._settings.calendar
        day, days = pulled_at.astimezone(calendar.zone), (self._now - pulled_at).days
        problem = f"Its data ends on {day:%b} {day.day}, {day.year}, {days:,} day{'s' * (days != 1)} ago."
        return Health(State.OVERDUE, calendar.next_close(pulled_at), problem, how)

    def _notes(self) -> Iterator[str]:
        yield from self._summary.notes
        if self._unwatched:
            day, message = [*self._unwatched.items()][-1]
            days = f"on {len(self._unwatched)} days of the last week, last on" if len(self._unwatched) > 1 else "on"
            yield f"The daily watch fell short {days} {day:%b} {day.day}. " + message
        for date in self._summary.future_dates:
            yield f"A pull is dated {date:%Y-%m-%d}, which is in the future. Check this machine's clock."

    def _is_overdue(self, moment: datetime) -> bool:
        return self._now > overdue_at(self._settings.calendar, moment)
