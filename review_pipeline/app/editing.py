"""An edit form says what it showed, so that saving changes only what was edited and undoes nobody else's work."""

import json
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache

from review_pipeline.app.context import RequestContext
from review_pipeline.common.errors import FieldErrors

Values = Mapping[str, str | list[str]]
_CHANGED = "This was changed {}, to “{}”, after you opened the page. Save again to replace that."
# Who last sent each value, by the form's address and the field. The settings files do not say, so a restart forgets it.
_senders: LRUCache[tuple[Path, str, str, str], str] = LRUCache(1000)
_lock = Lock()


def shown(context: RequestContext, current: Values) -> dict[str, str]:
    """The hidden field that records what the form showed. After a conflict it has the new value, so a retry saves."""
    was = _was(context, current)
    for name, value in current.items():
        if context.problems.get(name) == _conflict(context, name, value):
            was[name] = value
    return {"_was": json.dumps(was)}


def edited(context: RequestContext, current: Values) -> dict[str, Any]:
    """The new value of each field that the user changed. Ticks and unticks apply to the list as it is now."""
    was, changes, conflicts = _was(context, current), dict[str, Any](), {}
    for name, now in current.items():
        if isinstance(now, list):
            sent = context.texts(name)
            kept = [each for each in now if each in sent or each not in was[name]]
            if (merged := list(dict.fromkeys([*kept, *(each for each in sent if each not in was[name])]))) != now:
                changes[name] = merged
        elif context.text(name) not in (was[name], now):
            changes[name] = context.text(name)
            if now != was[name]:
                conflicts[name] = _conflict(context, name, now)
    if conflicts:
        raise FieldErrors(conflicts)
    with _lock:
        _senders.update({_key(context, name, value): context.home.actor for name, value in changes.items()})
    return changes


def refuse_if_changed(context: RequestContext, current: Values) -> None:
    """For a form that replaces these values whatever they are: raises if one has changed since it was shown."""
    was = _was(context, current)
    if conflicts := {name: _conflict(context, name, now) for name, now in current.items() if now != was[name]}:
        raise FieldErrors(conflicts)


def _was(context: RequestContext, current: Values) -> dict[str, Any]:
    return {**current, **json.loads(context.text("_was") or "{}")}


def _key(context: RequestContext, name: str, value: object) -> tuple[Path, str, str, str]:
    return context.home.root, context.request.url.path, name, str(value)


def _conflict(context: RequestContext, name: str, value: object) -> str:
    with _lock:
        sender = _senders.get(_key(context, name, value), context.home.actor)
    where = "elsewhere" if sender == context.home.actor else f"by {context.work.team.name(sender)}"
    return _CHANGED.format(where, value or "nothing")
