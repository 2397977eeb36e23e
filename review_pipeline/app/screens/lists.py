"""Keywords, aspects and people: three files, edited a row at a time."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast
from urllib.parse import urlencode

from starlette.responses import Response
from starlette.routing import Route

from review_pipeline.actions.list_editing import EditedList, ListRow, Loader
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.paging import searched
from review_pipeline.app.routing import get, post
from review_pipeline.app.wording import PRESET_LABELS
from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.presets import Preset
from review_pipeline.config.roles import Role
from review_pipeline.queries.aspect_preview import AspectPreview, preview_aspect
from review_pipeline.queries.people import most_named
from review_pipeline.queries.scope import NotFound
from review_pipeline.text.keywords import matcher
from review_pipeline.text.keywords.patterns import is_pattern, split_terms
from review_pipeline.text.lists import aspects, people
from review_pipeline.text.lists.presets import PRESETS, list_in_use, list_to_edit, preset_list
from review_pipeline.text.scoring.models import Aspect
from review_pipeline.text.words import fold

_TERMS = ("additional_regex", "words", "spellings")


@dataclass(frozen=True)
class _List:
    name: str
    columns: tuple[str, ...]
    load: Loader

    @property
    def path(self) -> str:
        return f"/settings/{self.name}"

    def file(self, context: RequestContext) -> Path:
        return context.home.root / f"{self.name}.csv"

    def presets(self, context: RequestContext) -> Sequence[Preset]:
        """The presets to choose from: none, unless the list can differ between the home's places."""
        presets = context.home.settings.presets
        return presets if presets[1:] and self.name != "people" else []

    def preset(self, context: RequestContext) -> Preset:
        presets = context.home.settings.presets
        asked = context.query.get("preset", presets[0])
        if asked not in presets:
            raise NotFound("No place is of this kind of business any more.")
        return presets[presets.index(asked)]

    def address(self, context: RequestContext, tail: str = "", **query: str) -> str:
        """A page of the list, for the same preset as this request."""
        query = ({"preset": self.preset(context)} if self.presets(context) else {}) | query
        return f"{self.path}{tail}?{urlencode(query)}".rstrip("?")

    def open(self, context: RequestContext) -> EditedList:
        if self.name == "people":
            return EditedList(self.file(context), self.columns, self.load)
        which = context.home, self.file(context), self.preset(context)
        return EditedList(list_in_use(*which), self.columns, self.load, save_as=list_to_edit(*which))


_ASPECTS = _List("aspects", aspects.COLUMNS, aspects.load_aspects)
_LISTS = (
    _List("keywords", matcher.COLUMNS, matcher.load_keywords),
    _ASPECTS,
    _List("people", people.COLUMNS, people.load_people),
)


def overview(kind: _List, context: RequestContext) -> Response:
    file = kind.open(context)
    rows = searched(context, list(file.rows.values()), lambda row: " ".join([*row.values.values(), row.notes]))
    found = []
    with suppress(UserError):  # The list can be edited while the warehouse is away.
        found = most_named(context.view) if kind.name == "people" else []
    home_file, presets = kind.file(context), kind.presets(context)
    return context.page(
        "settings/list.html",
        labels={preset: PRESET_LABELS[preset][0] for preset in presets},
        sharing=[preset for preset in presets if list_to_edit(context.home, home_file, preset) == home_file],
        kind=kind,
        page=rows,
        values_of=_values,
        problem=file.problem(),
        names_found=[each for each in found if each["person"] not in file.rows],
    )


def row_form(kind: _List, context: RequestContext, preview: AspectPreview | None = None) -> Response:
    file = kind.open(context)
    row = _row(context, file)
    current = _values(row) if row else dict.fromkeys(kind.columns, "")
    categories = sorted({each.values.get("category", "") for each in file.rows.values()} - {""})
    return context.page(
        "settings/row.html",
        kind=kind,
        row=row,
        current={column: context.text(column) for column in kind.columns} if preview else current,
        shown=shown(context, current),
        categories=categories,
        preview=preview,
    )


def preview(context: RequestContext) -> Response:
    """The aspect's form again, with what was typed and the reviews that it would match."""
    typed = _as_cells({column: context.text(column) for column in _ASPECTS.columns})
    (aspect,) = cast(tuple[Aspect], _ASPECTS.open(context).trial(typed))
    return row_form(_ASPECTS, context, preview_aspect(context.view, aspect, _ASPECTS.preset(context)))


def save(kind: _List, context: RequestContext) -> Response:
    with context.site.editing:
        file = kind.open(context)
        row = _row(context, file)
        changes = _as_cells(edited(context, _values(row) if row else dict.fromkeys(kind.columns, "")))
        if kind.name == "people":
            changes |= _with_old_name(context, row, changes)
        if changes or not row:
            file.save(row.key if row else None, changes, json.loads(context.text("cells") or "[]"))
            context.refresh_tables()
    return context.redirect(kind.address(context), f"“{context.text(kind.columns[0])}” is saved.")


def remove(kind: _List, context: RequestContext) -> Response:
    with context.site.editing:
        file = kind.open(context)
        if not (row := file.rows.get(context.text("row"))):
            return context.redirect(kind.address(context), "That was removed already.")
        file.remove(row.key)
    context.refresh_tables()
    undo = kind.address(context, "/row"), {**row.values, "cells": json.dumps(row.cells)}
    return context.redirect(kind.address(context), f"“{row.values[kind.columns[0]]}” is removed.", undo)


def separate(kind: _List, context: RequestContext) -> Response:
    """Takes one preset off the home's edited list, and starts a list for it from the shipped one."""
    file, preset = kind.file(context), kind.preset(context)
    with context.site.editing:
        if not (own := preset_list(file, preset)).exists():
            write_atomically(own, (PRESETS / preset / file.name).read_bytes())
    context.refresh_tables()
    return context.redirect(kind.address(context), "This kind of business now has its own list.")


def _as_cells(typed: Mapping[str, str]) -> dict[str, str]:
    """A form's values as the file holds them. One term on each line is a list too."""
    lines = {column: (line.strip(" ,") for line in typed[column].splitlines()) for column in typed.keys() & _TERMS}
    return {**typed, **{column: " | ".join(filter(None, terms)) for column, terms in lines.items()}}


def _with_old_name(context: RequestContext, row: ListRow | None, changes: Mapping[str, str]) -> dict[str, str]:
    """Keeps a name that is being corrected as a spelling of the new one, since the reviews still hold it."""
    old_name = row.values["person"] if row else context.text("found")
    spellings = changes.get("spellings", row.values["spellings"] if row else "")
    kept = [context.text("person"), *people.split_spellings(spellings)]
    if not old_name or "person" not in changes or fold(old_name)[0] in (fold(each)[0] for each in kept):
        return {}
    return {"spellings": " | ".join([*kept[1:], old_name])}


def _row(context: RequestContext, file: EditedList) -> ListRow | None:
    """The row that the request names, or None for a new one."""
    key = context.form.get("row", context.query.get("row"))
    if isinstance(key, str) and key not in file.rows:
        raise NotFound(f"“{key}” is no longer in the list. It was renamed or removed after you opened the page.")
    return file.rows[key] if isinstance(key, str) else None


def _values(row: ListRow) -> Mapping[str, str]:
    """The current values, as the text that a form's fields hold."""
    values = {column: " ".join(value.splitlines()) for column, value in row.values.items()}
    for column in values.keys() & _TERMS:
        terms = split_terms(row.values[column])
        values[column] = (" | " if any(map(is_pattern, terms)) else ", ").join(terms)
    if "is_person" in values:
        values["is_person"] = "no" if values["is_person"].lower() in people.NO else ""
    return values


def _routes(kind: _List) -> list[Route]:
    return [
        get(kind.path, partial(overview, kind), role=Role.OPERATOR),
        get(f"{kind.path}/row", partial(row_form, kind), role=Role.OPERATOR),
        post(f"{kind.path}/row", partial(save, kind), partial(row_form, kind), role=Role.OPERATOR),
        post(f"{kind.path}/remove", partial(remove, kind), role=Role.OPERATOR),
    ]


ROUTES = [
    *(route for kind in _LISTS for route in _routes(kind)),
    *(post(f"{kind.path}/separate", partial(separate, kind), role=Role.OPERATOR) for kind in _LISTS[:2]),
    get(f"{_ASPECTS.path}/preview", partial(row_form, _ASPECTS), role=Role.OPERATOR),
    post(f"{_ASPECTS.path}/preview", preview, partial(row_form, _ASPECTS), role=Role.OPERATOR),
]
