"""Editing the templates that drafts are made from."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from review_pipeline.actions.replies import remove_template, save_template, template_list
from review_pipeline.app.asking import asked
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import Values, edited, shown
from review_pipeline.app.routing import get, post
from review_pipeline.app.wording import PRESET_LABELS
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.presets import preset_named
from review_pipeline.config.roles import Role
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.replies.drafts import Drafter, privacy_fault
from review_pipeline.text.replies.privacy import CAVEAT, is_private
from review_pipeline.text.replies.templates import (
    COLUMNS,
    KIND_WORDS,
    NO_TEXT,
    is_retired,
    parse_stars,
    parse_template,
    parse_topics,
    stars_cell,
)

_KINDS = {
    "complaint": "A complaint",
    "mixed": "Mixed",
    "praise": "Praise",
    "grave": "Grave",
    "burst": "Part of a burst",
    NO_TEXT: "Stars only",
    KIND_WORDS: "Praise, with low stars",
}
_TICKED = ("stars", "topic")
_ONLY_FOR_PATIENTS = " That holds for the dental and medical places. The others do use it."
_RETIRED = "It came with an earlier release, and the built-in drafts have replaced it. Edit it to use it again."


def listing(context: RequestContext) -> Response:
    rows, presets = list(template_list(context.home).rows.values()), context.view.directory.own_presets
    faults: dict[str, str | None] = {}
    for row in rows:
        try:
            if is_retired(template := parse_template(row.values)):
                faults[row.key] = _RETIRED
            elif any(private := [*map(is_private, [template.preset] if template.preset else presets)]):
                fault = privacy_fault(context.view.reader, template.reply)
                faults[row.key] = fault and fault + ("" if all(private) else _ONLY_FOR_PATIENTS)
        except FieldErrors as error:
            faults[row.key] = str(error)
    problem = Drafter(context.home, context.view.reader).problem
    return context.page(
        "inbox/templates.html",
        rows=rows,
        faults=faults,
        problem=problem,
        is_private=any(map(is_private, presets)),
        parse_topics=parse_topics,
        labels=_KINDS | _problems(context),
    )


def editor(context: RequestContext) -> Response:
    row = template_list(context.home).rows.get(asked(context, "key"))
    values = row.values if row else dict.fromkeys(COLUMNS, "")
    try:
        readers = context.view.reader.by_preset(context.view.directory.own) or [context.view.reader]
        aspects = [aspect.name.lower() for reader in readers for aspect in reader.aspects]
    except UserError:  # Its own editor says what is wrong with it.
        aspects = []
    presets: set[str] = {*context.view.directory.own_presets}
    with suppress(ValueError):
        values = {**values, "preset": preset_named(values["preset"])}
        presets.add(values["preset"])
    its_topics, problems = parse_topics(values["topic"]), _problems(context)
    return context.page(
        "inbox/template.html",
        key=row.key if row else "",
        values=values,
        shown=shown(context, _fields(values)) if row else {},
        stars=parse_stars(values["stars"]),
        its_topics=its_topics,
        kinds=_KINDS,
        problems=problems,
        topics=[each for each in dict.fromkeys([*aspects, *its_topics]) if each not in _KINDS | problems],
        presets={"": "Every kind"} | {key: label for key, label in PRESET_LABELS.items() if key in presets},
        is_private=any(map(is_private, context.view.directory.own_presets)),
        caveat=CAVEAT,
    )


def save(context: RequestContext) -> Response:
    with context.site.editing:
        row = template_list(context.home).rows.get(context.text("key"))
        sent = {name: context.texts(name) if name in _TICKED else context.text(name) for name in COLUMNS}
        fields: dict[str, Any] = {**_fields(row.values), **edited(context, _fields(row.values))} if row else sent
        values = {column: " ".join(fields[column].splitlines()) for column in COLUMNS if column not in _TICKED}
        values |= {
            "reply": fields["reply"],
            "stars": stars_cell(parse_stars(" ".join(fields["stars"]))),
            "topic": "|".join(fields["topic"]),
        }
        save_template(context.view, context.text("key") or None, values)
    return context.redirect("/inbox/templates", f"Saved “{values['name']}”.")


def remove(context: RequestContext) -> Response:
    if not (values := remove_template(context.view, context.text("key"))):
        return context.redirect("/inbox/templates", "That template was deleted already.")
    return context.redirect("/inbox/templates", f"Deleted “{values['name']}”.", ("/inbox/templates/edit", values))


def _fields(values: Mapping[str, str]) -> Values:
    """A template as its form shows it."""
    stars = [str(count) for count in sorted(parse_stars(values["stars"]))]
    return {**values, "stars": stars, "topic": [*parse_topics(values["topic"])]}


def _problems(context: RequestContext) -> dict[str, str]:
    presets = context.view.directory.own_presets
    entries = (each for each in load_catalogue().values() if any(map(each.applies_to, presets)))
    return {each.id: each.name for each in sorted(entries, key=lambda each: each.name) if each.kind == "complaint"}


ROUTES = [
    get("/inbox/templates", listing, role=Role.OPERATOR),
    get("/inbox/templates/edit", editor, role=Role.OPERATOR),
    post("/inbox/templates/edit", save, editor, role=Role.OPERATOR),
    post("/inbox/templates/remove", remove, role=Role.OPERATOR),
]
