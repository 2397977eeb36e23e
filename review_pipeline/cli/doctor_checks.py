"""The checks behind `doctor`. One that fails does not stop the others."""

import os
from collections.abc import Callable, Iterator, Sized
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from review_pipeline.archive.opening import open_archive, open_warehouse
from review_pipeline.archive.pulls import pull_paths
from review_pipeline.archive.replays import forget_replays
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.zones import is_fixed_offset
from review_pipeline.outputs.formats import counted, health_line, listed
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE
from review_pipeline.outputs.messages.audiences import read_audiences
from review_pipeline.queries.backup import backup_note, backup_summary
from review_pipeline.queries.brand import logo_names, logo_problems
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.health import read_health
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.health import State
from review_pipeline.sources.outscraper.client import KEY_VARIABLE, OutscraperClient
from review_pipeline.text.keywords.matcher import load_keywords
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.people import load_people
from review_pipeline.text.lists.presets import list_in_use
from review_pipeline.text.reader import SENTIMENT, TextReader
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse
from review_pipeline.warehouse.tables import RAW_PULLS

_DAMAGE_SHOWN = 10
_NO_DAEMON = (
    "Dagster's daemon is not running, so Friday's pull will not fire. Keep `review-pipeline ui` running, or call "
    "`review-pipeline run --if-due` from an hourly timer."
)


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "FAILED", "skipped"]
    message: str


def examine(home: Home) -> Iterator[tuple[str, Finding]]:
    settings = _attempt(partial(_settings, home))
    yield "Settings", settings
    if settings.verdict == "FAILED":
        return  # Every other check depends on them.
    failed: dict[str, Finding] = {}
    scorer_needs = {"Aspects", "Archive", "Warehouse"} if home.settings.uses_cortex else {"Aspects"}
    for subject, check in _CHECKS.items():
        if check is _scorer and (causes := sorted(failed.keys() & scorer_needs)):
            yield subject, _waits_for(causes)
        elif (finding := _attempt(partial(check, home))) in failed.values():
            yield subject, _waits_for([earlier for earlier, same in failed.items() if same == finding])
        else:
            if finding.verdict == "FAILED":
                failed[subject] = finding
            yield subject, finding


def _waits_for(subjects: list[str]) -> Finding:
    return Finding("skipped", f"Put this right first: {', '.join(subjects)}.")


def _attempt(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except UserError as error:
        return Finding("FAILED", str(error))
    except OSError as error:
        return Finding("FAILED", f"{error}. Check the path and its permissions.")


def _settings(home: Home) -> Finding:
    settings = home.settings
    nearest = next(folder for folder in (home.data, *home.data.parents) if folder.exists())
    if not os.access(nearest, os.W_OK):
        return Finding("FAILED", f"{nearest} cannot be written. Fix its permissions, or choose another --home.")
    if not home.settings_file.exists():
        return Finding("ok", f"Defaults, since {home.settings_file} does not exist yet.")
    message = f"{home.settings_file} tracks {counted(len(settings.places), 'place')}."
    if any(is_fixed_offset(zone or "") for zone in (settings.timezone, *(place.timezone for place in settings.places))):
        return Finding(
            "warning",
            f"{message} A timezone such as EST never turns to summer time. If your clocks do, use a name such as "
            "America/New_York.",
        )
    return Finding("ok", message)


def _lists(home: Home, file: Path, load: Callable[[Path], Sized], noun: str) -> Finding:
    presets = home.settings.presets
    in_use = {preset: list_in_use(home, file, preset) for preset in presets}
    if not presets[1:]:
        return Finding("ok", f"{counted(len(load(in_use[presets[0]])), noun)}.")
    source = {path: path.name if path.parent == home.root else "as shipped" for path in in_use.values()}
    lines = (f"{preset}: {counted(len(load(path)), noun)} ({source[path]})." for preset, path in in_use.items())
    return Finding("ok", "\n".join(lines))


def _keywords(home: Home) -> Finding:
    return _lists(home, home.keywords_file, load_keywords, "keyword")


def _aspects(home: Home) -> Finding:
    return _lists(home, home.aspects_file, load_aspects, "aspect")


def _groups(home: Home) -> Finding:
    """A misspelt name in [[groups]] would leave a practice without its privacy check."""
    settings = home.settings
    named = {group_key(name) for place in settings.written_places for name in place.groups}
    if unused := [repr(group.name) for group in settings.group_entries if group_key(group.name) not in named]:
        return Finding("warning", f"No place is in {listed(unused)}, so [[groups]] gives nothing. Check the spelling.")
    return Finding("ok", f"{counted(len(settings.groups), 'group')}.") if named else Finding("skipped", "None.")


def _people(home: Home) -> Finding:
    if not home.people_file.exists():
        return Finding("skipped", f"There is no {home.people_file.name}, so names stand as they were found.")
    return Finding("ok", f"{counted(len(load_people(home.people_file)), 'correction')}.")


def _logos(home: Home) -> Finding:
    if problems := logo_problems(home):
        return Finding("warning", "\n".join(problems))
    names = logo_names(home.settings)
    return Finding("ok", f"{counted(len(names), 'logo')}.") if names else Finding("skipped", "No logo is set.")


def _outscraper(home: Home) -> Finding:
    settings = home.settings
    if settings.offline:
        return Finding("skipped", "The setting offline is on, so nothing is pulled.")
    if not settings.places and KEY_VARIABLE not in home.environment:
        return Finding("skipped", "No place is tracked. To pull one, put OUTSCRAPER_API_KEY in the home's .env file.")
    balance = OutscraperClient.from_home(home).balance()
    message = f"The key works, and the balance is ${balance:,.2f}."
    if balance <= 0:
        return Finding("warning", f"{message} Pulls beyond the free allowance may fail: add credit at outscraper.com.")
    return Finding("ok", message)


def _archive(home: Home) -> Finding:
    archive = open_archive(home)
    paths = archive.record_paths()
    if not (damaged := archive.damage_in(paths)):
        return Finding("ok", f"Every hash matches, in {counted(len(paths), 'file')}.")
    forget_replays(archive)  # Or health would go on by what the files once said.
    others = [f"So is {damage.path}." for damage in damaged[1:_DAMAGE_SHOWN]]
    summary = f"The hash does not match in {len(damaged):,} of {counted(len(paths), 'file')}."
    return Finding("FAILED", "\n".join([summary, str(damaged[0]), *others]))


def _backup(home: Home) -> Finding:
    archive = open_archive(home)
    if note := backup_note(home, archive):
        return Finding("warning", note)
    if summary := backup_summary(home, archive):
        return Finding("ok", summary)
    return Finding("skipped", "Off until a folder on a second disk is named: `review-pipeline backup FOLDER`.")


def _places(home: Home) -> Finding:
    settings, archive = home.settings, open_archive(home)
    if not settings.places:
        return Finding("skipped", "No place is tracked.")
    health, label = read_health(home, archive, settings.tracked), Directory.read(settings, open_warehouse(home)).label
    unwell = {place_id: of for place_id, of in health.items() if not of.is_fine}
    lines = [f"{label(place_id)}: {health_line(of, settings.calendar.zone)}" for place_id, of in unwell.items()]
    lines += (f"{label(place_id)}: {note}" for place_id, of in health.items() for note in of.notes)
    summary = f"{len(health) - len(unwell):,} of {counted(len(health), 'tracked place')} fine."
    # A place that waits for its first pull is part of setting up.
    has_failed = any(of.state is not State.NEVER_PULLED for of in unwell.values())
    return Finding("FAILED" if has_failed else "warning" if lines else "ok", "\n".join([summary, *lines]))


def _warehouse(home: Home) -> Finding:
    archive, warehouse = open_archive(home), open_warehouse(home)
    if isinstance(warehouse, DuckDBWarehouse) and not warehouse.path.exists():
        return Finding("ok", f"DuckDB. The first run will create {warehouse.path}.")
    # On Snowflake this creates any missing table, which proves the role's privileges.
    pulls = warehouse.read(RAW_PULLS, columns=RAW_PULLS.key)
    lost = sum(
        len(set(pull_ids) - set(pull_paths(archive, str(place_id))))
        for place_id, pull_ids in pulls.groupby("place_id")["pull_id"]
    )
    engine = "DuckDB" if isinstance(warehouse, DuckDBWarehouse) else "Snowflake"
    message = f"{engine} answers, and holds {counted(len(pulls), 'pull')}."
    if lost:
        return Finding(
            "FAILED", f"{message} The archive lacks {lost:,} of them: `review-pipeline run --offline` puts them back."
        )
    return Finding("ok", message)


def _scorer(home: Home) -> Finding:
    reader = TextReader(home, open_archive(home), open_warehouse(home))
    if not (scorer := reader.scorer(SENTIMENT)):
        return Finding("skipped", 'The setting scorer is "off".')
    reader.try_models()
    if not (cortex := reader.cortex):
        return Finding("ok", f"{scorer.name} works on this machine.")
    if not cortex.probe():
        return Finding("warning", "The budget has no room for Cortex, so texts wait. Raise monthly_budget_usd.")
    message = f"{cortex.name} read one sentence, for a fraction of a cent that counts against the budget."
    if failures := cortex.failures():
        return Finding(
            "warning",
            f"{message} {counted(failures.total(), 'text')} failed earlier, "
            f"most with: {failures.most_common(1)[0][0]}\n"
            "Runs retry them a few times. The table cortex_answers holds each error.",
        )
    return Finding("ok", message)


def _alerts(home: Home) -> Finding:
    audiences = read_audiences(home.settings, home.environment, open_archive(home))
    if audiences.complaints:
        raise UserError("\n".join(audiences.complaints))
    if not audiences.usable:
        return Finding("skipped", f"Off until {URLS_VARIABLE} is set.")
    variables = ", ".join(audience.variable for audience in audiences.usable)
    return Finding("ok", f"Apprise understands all of {variables}. Nothing was sent.")


def _schedule(home: Home) -> Finding:
    if not home.settings.dagster_home and not (home.data / "dagster").exists():
        return Finding("warning", _NO_DAEMON)
    from review_pipeline.defs.automation.status import SCHEDULE_NAME, switched_off
    from review_pipeline.local.instance import open_instance

    with open_instance(home) as instance:
        stopped, daemons = switched_off(instance), instance.get_daemon_statuses()
    if stopped:
        return Finding("FAILED", f"{min(stopped)} was stopped. Turn it on under Automation in `review-pipeline ui`.")
    if not all(daemon.healthy for daemon in daemons.values()):
        return Finding("warning", _NO_DAEMON)
    return Finding("ok", f"The daemon is running, and {SCHEDULE_NAME} is on.")


def _dagster(home: Home) -> Finding:
    from review_pipeline.defs.internals import features

    if warnings := features.warnings_for(features.ALL):
        return Finding("warning", "\n".join(warnings))
    return Finding("ok", "This version has all that review-pipeline relies on.")


_CHECKS: dict[str, Callable[[Home], Finding]] = {
    "Groups": _groups,
    "Keywords": _keywords,
    "Aspects": _aspects,
    "People": _people,
    "Logos": _logos,
    "Outscraper": _outscraper,
    "Archive": _archive,
    "Backup": _backup,
    "Warehouse": _warehouse,
    "Places": _places,
    "Scorer": _scorer,
    "Alerts": _alerts,
    "Dagster": _dagster,
    "Schedule": _schedule,
}
