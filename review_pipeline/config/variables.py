"""Which variables a home takes, editing `.env`, and refusing misspelt names. No value is ever shown."""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher, get_close_matches
from functools import cache
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream

from review_pipeline.common.errors import UserError
from review_pipeline.config.settings import ENV_PREFIX, Settings, read_settings_text

_BUDGET = "MONTHLY_BUDGET_USD"
_NOT_SETTINGS = ("HOME", "PUBLIC_URL", "LOCK_DATABASE_URL", "HEARTBEAT_URL", "ALERT_URLS", "MODEL_URL", "MODEL_KEY")
_LISTS = ("places", "group_entries")  # No variable overrides these.
_KNOWN = (*(name.upper() for name in Settings.model_fields if name not in _LISTS), *_NOT_SETTINGS)
_GROUP_ALERTS = re.compile(r"ALERT_URLS_[A-Z0-9_]+")
# Kubernetes sets these for each service whose name starts with review-pipeline.
_INJECTED = re.compile(r"(.+_)?(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT(_\d+_(TCP|UDP|SCTP)(_.+)?)?)")
_OF_OTHER_PROGRAMS = re.compile(r"HOME|DAGSTER_.+|SNOWFLAKE_(?!CONNECTION$).+")
_ASSIGNMENT = re.compile(
    r"""(\s*)[^=\r\n]*(?:=(?:[ \t]*'(?:\\.|[^'\\])*'|[ \t]*"(?:\\.|[^"\\])*"|(?:(?![ \t]+\#)[^\r\n])*))?""", re.DOTALL
)
_ALIKE = 0.85
_DEMO_ID_PREFIX = "DEMO_"
_SAFE_FOR_DEMO = {ENV_PREFIX + name for name in ("HOME", "SCORER", "MODEL_FOLDER", "TIMEZONE", "START_DATE")}


def inherited_variables(settings_file: Path, process_variables: Mapping[str, str]) -> Mapping[str, str]:
    """The process's variables that a home takes: all of them, unless it is a demo.

    The home's own files decide, so the answer is the same for every command, for the app and for Dagster's runs.
    """
    return safe_for_demo(process_variables) if is_demo(settings_file) else process_variables


def safe_for_demo(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables that a demo may inherit: a fixed few that lead to no address, account or real home's data."""
    return {name: value for name, value in variables.items() if name in _SAFE_FOR_DEMO and value.lower() != "cortex"}


def is_demo(settings_file: Path) -> bool:
    """Whether the file is offline and lists an invented place, as `demo` leaves it. A broken file is no demo's."""
    try:
        text = read_settings_text(settings_file)
        values = tomllib.loads(text) if _DEMO_ID_PREFIX in text else {}
    except (UserError, ValueError, RecursionError):
        return False
    places = values.get("places")
    ids = (place.get("place_id") for place in places if isinstance(place, dict)) if isinstance(places, list) else ()
    return values.get("offline") is True and any(str(place_id).startswith(_DEMO_ID_PREFIX) for place_id in ids)


def refuse_near_misses(dotenv_path: Path, dotenv_text: str, process_variables: Mapping[str, str]) -> None:
    problems = [f"  {dotenv_path}: {problem}" for problem in _in_dotenv(dotenv_text)]
    problems += (
        f"  The environment: rename {name} to {ENV_PREFIX}{meant}"
        for name, value in process_variables.items()
        if value and (suffix := _after_prefix(name)) and not _is_expected(name) and (meant := _meant_by(suffix))
    )
    if problems:
        raise UserError("These variables would be ignored:\n" + "\n".join(problems))


def with_variable(text: str, name: str, value: str | None) -> str:
    """The text of a `.env` with one variable set, or dropped for None. Every other line and each comment stays."""
    quoted = value
    if value is not None and not re.fullmatch(r"[\w+/=.:-]*", value):
        quoted = "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    wanted, parts = "" if value is None else f"{name}={quoted}", []
    for binding in parse_stream(StringIO(text)):
        original = binding.original.string
        if binding.key == name and (found := _ASSIGNMENT.match(original)):
            remainder = original[found.end() :]
            original, wanted = found[1] + (wanted + remainder if wanted else remainder.lstrip()), ""
        parts.append(original)
    text = "".join(parts)
    return text + (wanted and ("\n" if text and not text.endswith("\n") else "") + wanted + "\n")


def _in_dotenv(text: str) -> Iterator[str]:
    for binding in parse_stream(StringIO(text)):
        # In a line without its = the value is part of the key, and must be cut off.
        start = re.match(r"\s*(?:(?:export|set)\s+|\$env:)?['\"]?([\w.-]+)", binding.original.string, re.IGNORECASE)
        if not start or binding.value == "":
            continue
        name, suffix = start[1], _after_prefix(start[1])
        if _is_expected(name):
            if binding.key != name or binding.value is None:
                yield f"write the line of {name} as {name}=value"
        elif meant := _meant_by(suffix) if suffix else _meant_without_prefix(_plain(name)):
            yield f"rename {name} to {ENV_PREFIX}{meant}"
        elif suffix:
            yield f"{name} is no setting; correct or delete it"


def _plain(name: str) -> str:
    return "_".join(re.findall(r"[A-Z0-9]+", name.upper()))


@cache
def _after_prefix(name: str) -> str | None:
    """What follows REVIEW_PIPELINE_ in the name, even if that prefix is misspelt. None without one."""
    words = _plain(name).split("_")
    for count in (2, 1):
        if SequenceMatcher(None, "_".join(words[:count]), ENV_PREFIX[:-1]).ratio() >= _ALIKE:
            return "_".join(words[count:])
    return None


def _is_expected(name: str) -> bool:
    suffix = name.removeprefix(ENV_PREFIX)
    return suffix != name and bool(suffix in _KNOWN or _GROUP_ALERTS.fullmatch(suffix) or _INJECTED.fullmatch(suffix))


def _meant_by(suffix: str) -> str | None:
    if group := re.fullmatch(r"ALERTS?_URLS?_(.+)", suffix):
        return f"ALERT_URLS_{group[1]}"
    if closest := _closest(suffix, _KNOWN):
        return closest
    words = set(suffix.split("_"))
    if _closest("BUDGET", words) or words & {"SPEND", "CAP"}:
        return _BUDGET
    if suffix in ("URL", "KEY", "PATH", "MODEL"):  # Too common a word to point at one setting.
        return None
    return next((known for known in _KNOWN if words <= set(known.split("_")) or suffix.startswith(f"{known}_")), None)


def _meant_without_prefix(name: str) -> str | None:
    """The setting that a name without our prefix closely resembles. Other programs may share the file."""
    if _OF_OTHER_PROGRAMS.fullmatch(name):
        return None
    if _GROUP_ALERTS.fullmatch(name):
        return name
    words = set(name.split("_"))
    return _BUDGET if "BUDGET" in words and words <= {*_BUDGET.split("_"), "MAX"} else _closest(name, _KNOWN)


def _closest(name: str, known: Collection[str]) -> str | None:
    return next(iter(get_close_matches(name, known, n=1, cutoff=_ALIKE)), None)
