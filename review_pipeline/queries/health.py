"""Each place's health, from the archive, the settings and the time. No table is needed, so none can be behind."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from review_pipeline.archive.glimpses import recent_troubles
from review_pipeline.archive.hindrances import Hindrance, count_bought, standing_hindrances
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.raw_rows import SHORT_MESSAGE, describe_trouble
from review_pipeline.archive.replays import answer_of, history_of, read_family
from review_pipeline.archive.store import Archive
from review_pipeline.home import Home
from review_pipeline.reviews.health import GRACE, Health, State, is_informative, overdue_at
from review_pipeline.reviews.history import SHORT, Snapshot
from review_pipeline.reviews.models import Outcome
from review_pipeline.reviews.presence.shortfall import falls_short
from review_pipeline.sources.outscraper.planner import latest_total
from review_pipeline.sources.outscraper.watch import watch_day

DAMAGE = "damage"
UNWATCHED = "The daily watch fell short"
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_RUN = "Run `review-pipeline run`."
_RETRIED = "It is tried again by itself while `review-pipeline ui` or the hourly timer is running."


def read_health(home: Home, archive: Archive, place_ids: Iterable[str]) -> dict[str, Health]:
    health, of_files, file_ends = {}, {}, dict[str, datetime]()
    for place_id in place_ids:
        examined = _Examination(home, archive, place_id)
        health[place_id] = examined.health()
        if examined.latest_file and examined.pulled_at:
            of_files[place_id] = examined
            file_ends[examined.latest_file] = max(examined.pulled_at, file_ends.get(examined.latest_file, _LONG_AGO))
    # An undated import dates each place by its own newest review, yet the file is as recent as any place in it.
    for place_id, examined in of_files.items():
        examined.pulled_at = file_ends[str(examined.latest_file)]
        health[place_id] = examined.health()
    return health


class _Examination:
    def __init__(self, home: Home, archive: Archive, place_id: str) -> None:
        self._settings, self._now, self._place_id = home.settings, home.clock(), place_id
        holdings = read_family(archive, place_id)
        self._damage, self._pulls = holdings.damage, {pull.pull_id: pull for pull in holdings.pulls}
        self._history = history_of(place_id, holdings.pulls)
        self._is_pulled = place_id in self._settings.tracked and not self._settings.offline
        self._hindrances: Sequence[Hindrance] = (
            standing_hindrances(archive, place_id, count_bought(holdings.pulls)) if self._is_pulled else ()
        )
        today = watch_day(self._settings.calendar, self._now)
        self._unwatched = recent_troubles(archive, place_id, today) if self._settings.daily_watch else {}
        # A pull from the future must not pass for a recent one.
        self._misdated = [pull for pull in self._history.misdated(self._now) if pull.observed_at > self._now]
        seen = [each for each in self._history.snapshots if each.observed_at <= self._now or not self._misdated]
        self._bought = [each for each in seen if self._pulls[each.pull_id].request]
        informative = [each for each in seen if is_informative(each)]
        self._has_data = bool(informative)
        # A plain import shows no absence, so it cannot stand in for the Friday pull.
        latest = next((each for each in reversed(informative) if self._is_listing(each) or not self._is_pulled), None)
        self.pulled_at = latest.observed_at if latest else None
        listed_as = {self._pulls[each.pull_id].place_id for each in informative if self._is_listing(each)}
        merges = Merges(archive).by_old_id.values() if self._is_pulled and place_id not in listed_as else ()
        self._merged_at = max((merge.at for merge in merges if merge.new_id == place_id), default=None)
        self.latest_file = self._pulls[latest.pull_id].file_sha256 if latest and not self._is_pulled else None

    def health(self) -> Health:
        found = self._emptied() or self._moved() or self._failing() or self._held_back()
        found = found or self._awaits_new_listing() or self._by_age()
        due_at = self.pulled_at and overdue_at(self._settings.calendar, self.pulled_at)
        notes = [note for note in dict.fromkeys(self._notes()) if note not in found.problem]
        is_late = bool(due_at and self._now > due_at - (timedelta(0) if found.is_fine else GRACE))
        return replace(
            found,
            is_stale=is_late,
            notes=notes,
            misdated=self._misdated[-1].observed_at if self._misdated else None,
            overdue_at=due_at,
            tried_at=max(
                [*(each.observed_at for each in self._bought[-1:]), *(each.at for each in self._hindrances)],
                default=None,
            ),
        )

    def _emptied(self) -> Health | None:
        if not (emptied := self._history.emptied):
            return None
        count = f"all {emptied.review_count:,} reviews" if emptied.review_count > 1 else "its only review"
        problem = f"Google shows no reviews for this listing: {count} {'are' if emptied.review_count > 1 else 'is'} "
        problem += "no longer shown." if emptied.is_confirmed else "missing."
        advice = (
            "Look at the listing on Google. If they are gone there too, "
            f"`review-pipeline evidence {self._place_id}` writes a packet for Google's support."
        )
        if next(each for each in reversed(self._history.snapshots) if each.is_emptied).is_outage:
            problem += " It may be an outage of the source."
        return Health(State.EMPTIED, emptied.since, problem, advice, f"{emptied.since:%F} {emptied.is_confirmed}")

    def _moved(self) -> Health | None:
        """An id that never worked is a mistake, not a move."""
        if not (failures := self._failures()):
            return None
        fault = failures[-1].fault
        if fault == Outcome.WRONG_PLACE or (fault == Outcome.UNKNOWN_PLACE and self._has_data):
            since = next(each.observed_at for each in failures if each.fault == fault)
            return Health(State.MOVED, since, self._message(failures[-1]), cause=str(fault))
        return None

    def _failing(self) -> Health | None:
        if self._damage:
            return Health(State.FAILING, None, str(self._damage[0]), cause=DAMAGE)
        failures, hindered = self._failures(), [each for each in self._hindrances if each.kind == "failure"]
        since = failures[0].observed_at if failures else hindered[0].at if hindered else None
        if self._hindrances and self._hindrances[-1].kind == "failure":
            return Health(State.FAILING, since, hindered[-1].message, _RETRIED, "failure")
        if not failures or self._hindrances:
            return None
        fault = str(failures[-1].fault)
        advice = "" if fault == Outcome.UNKNOWN_PLACE else _RETRIED
        return Health(State.FAILING, since, self._message(failures[-1]), advice, fault)

    def _held_back(self) -> Health | None:
        if not self._hindrances or self._is_overdue(self._hindrances[-1].at):
            return None
        return Health(State.HELD_BACK, self._hindrances[0].at, self._hindrances[-1].message)

    def _awaits_new_listing(self) -> Health | None:
        """The old id's last pull says nothing of the new one, which may have lost reviews or be mistyped."""
        if not self._merged_at:
            return None
        return Health(State.MOVED, self._merged_at, "Its new id has not been pulled yet.", _RUN, "merged")

    def _by_age(self) -> Health:
        how = "Import a newer file, or track the place with `review-pipeline add`."
        if self._is_pulled:
            how = f"{_RUN} To have it pulled every Friday, keep `review-pipeline ui` or the hourly timer running."
        elif self._place_id in self._settings.tracked:
            how = "This home is offline: import a newer file, or remove `offline = true` from the settings."
        if not self.pulled_at:
            return Health(State.NEVER_PULLED, None, "Its reviews have not been pulled yet.", how)
        if not self._is_overdue(self.pulled_at):
            return Health(State.FINE, self.pulled_at)
        calendar = self._settings.calendar
        day, days = self.pulled_at.astimezone(calendar.zone), (self._now - self.pulled_at).days
        problem = f"Its data ends on {day:%b} {day.day}, {day.year}, {days:,} day{'s' * (days != 1)} ago."
        return Health(State.OVERDUE, calendar.next_close(self.pulled_at), problem, how)

    def _failures(self) -> list[Snapshot]:
        """The requests since the newest reviews were last brought in whole, if any of them went wrong."""
        if not self._is_pulled:
            return []
        covered_until, plan = self._history.covered_until, self._history.tracker.progress.plan
        if plan and plan.has_sound_head and covered_until and covered_until >= plan.began_at:
            # A deeper page that failed is a note. A refusal opens no plan, so it goes by the week.
            of_plan = {request.plan_id for request in plan.requests}
            later = [each for each in self._bought if each.observed_at >= plan.began_at]
            return [each for each in later if each.fault and self._plan_id(each) not in of_plan]
        covered = [newest for _, newest in self._history.covered_spans if newest <= self._now and covered_until]
        since = min(max(covered), covered_until) if covered and covered_until else _LONG_AGO
        return [each for each in self._bought if each.fault and each.observed_at > since]

    def _notes(self) -> Iterable[str]:
        latest = self._plan_id(self._bought[-1]) if self._bought else None
        for each in (each for each in self._bought if self._plan_id(each) == latest):
            answer = answer_of(self._pulls[each.pull_id])
            was_sent_again = each.fault in (Outcome.REFUSED, Outcome.INTERRUPTED) and each is not self._bought[-1]
            if (each.fault and not was_sent_again) or answer.problems:
                yield self._message(each)
        held, total = self._history.tracker.ledger.live_count, latest_total(self._history)
        if self._is_pulled and held and not self._history.tracker.progress.is_loaded and falls_short(held, total):
            yield f"Only {held:,} of Google's {total:,} reviews are loaded so far."
        if self._unwatched:
            day, message = [*self._unwatched.items()][-1]
            days = f"on {len(self._unwatched)} days of the last week, last on" if len(self._unwatched) > 1 else "on"
            yield f"{UNWATCHED} {days} {day:%b} {day.day}. {message}"
        for pull in self._misdated:
            yield f"A pull is dated {pull.observed_at:%Y-%m-%d}, which is in the future. Check this machine's clock."

    def _is_overdue(self, moment: datetime) -> bool:
        return self._now > overdue_at(self._settings.calendar, moment)

    def _is_listing(self, snapshot: Snapshot) -> bool:
        pull = self._pulls[snapshot.pull_id]
        return bool(pull.request) or pull.is_complete

    def _plan_id(self, snapshot: Snapshot) -> str | None:
        request = self._pulls[snapshot.pull_id].request
        return request.plan_id if request else None

    def _message(self, snapshot: Snapshot) -> str:
        trouble = describe_trouble(answer_of(self._pulls[snapshot.pull_id]))
        return SHORT_MESSAGE if snapshot.fault == SHORT or not trouble else trouble
