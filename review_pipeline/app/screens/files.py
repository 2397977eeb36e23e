"""Reviews from a file: the upload, its preview, the list of past imports, and undo."""

from collections.abc import Sequence
from dataclasses import replace

from starlette.responses import Response

from review_pipeline.actions import imports
from review_pipeline.actions.new_home import prepare_home
from review_pipeline.app import choices
from review_pipeline.app.context import RequestContext
from review_pipeline.app.forms import blaming
from review_pipeline.app.import_draft import ImportDraft
from review_pipeline.app.jobs import UPDATE_TABLES
from review_pipeline.app.paging import paged
from review_pipeline.app.routing import MAX_FILES, get, post
from review_pipeline.app.wording import PRESET_LABELS
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.problems import Problem, find_problem
from review_pipeline.config.roles import Role
from review_pipeline.outputs.formats import counted
from review_pipeline.queries.directory import new_place_id
from review_pipeline.queries.imports import contents_by_place, past_imports
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.sites import SITE_NAMES, business_of, is_google, site_of
from review_pipeline.sources.files.column_report import unread_columns, without_positions
from review_pipeline.sources.files.exports import MAX_FILE_BYTES, Export, read_export
from review_pipeline.sources.files.fields import OFFERED
from review_pipeline.sources.files.known_places import KnownPlaces, Target
from review_pipeline.sources.files.reader import Column, Refusal
from review_pipeline.sources.links import is_link

_PATHS = ("/setup/file", "/settings/import")
_UNDO = "/settings/import/undo"
_ALL = "*"  # Among a file's businesses, stands for each of them.
_FILES_LISTED = 20
_COLUMNS_OFFERED = 200


def form(context: RequestContext) -> Response:
    return context.page(
        "import.html",
        names=_business_names(context),
        name_of=imports.known_places(context.view).names,
        kinds=PRESET_LABELS,
        max_bytes=MAX_FILE_BYTES,
        max_files=MAX_FILES,
        page=paged(context, past_imports(context.view.archive), _FILES_LISTED),
        site_names=SITE_NAMES,
    )


def take_files(context: RequestContext) -> Response:
    """Answers the upload, and each sending of its preview. Only what a preview has just shown is ever stored."""
    if context.is_demo:
        raise UserError("Leave the demo first, so that your reviews are not mixed with invented ones.")
    if key := context.text("draft"):
        if not (shown := context.site.recall_draft(key)):
            raise FieldErrors({"files": "That preview is no longer open. Nothing was imported; choose the file again."})
        draft = _changed(context, shown)
    elif uploads := context.uploads("files"):
        shown, draft = None, ImportDraft(uploads, context.text("business"), context.text("preset"))
    else:
        raise FieldErrors({"files": "Choose a file first."})
    known, problem = imports.known_places(context.view), ""
    try:
        files = _read(context, draft, known)
        columns, businesses = files[0].columns, files[0].businesses
    except UserError as error:
        files, problem = [], str(error)
        columns, businesses = (error.columns, error.businesses) if isinstance(error, Refusal) else ((), ())
        if not (shown or columns or businesses or isinstance(error, FieldErrors)):
            raise FieldErrors({"files": problem}) from None
    if files and draft == shown and draft.is_readable and context.text("go") == "import":
        return _store(context, draft, files)
    offered = _offered(columns) if len(draft.uploads) == 1 else []
    draft = replace(draft, columns=offered or draft.columns, is_readable=bool(files))
    return context.page(
        "import_preview.html",
        draft=draft,
        key=context.site.remember_draft(draft),
        problem=find_problem(problem, Problem.FILE_WITHOUT_PLACE, Problem.FILE_OF_OTHER_PLACE) or problem,
        was_changed=context.text("go") == "import",
        files=[(file, _places(file, known), unread_columns(file.columns)) for file in files],
        businesses=_business_choices(businesses or [*filter(None, [draft.options.pick])]),
        picked=_ALL if draft.options.each_business else draft.options.pick,
        names=_business_names(context),
        fields=OFFERED,
        site_names=SITE_NAMES,
    )


def undo(context: RequestContext) -> Response:
    with context.site.editing:
        results = imports.retract_pulls(context.view.archive, context.text("pulls").split(), context.home.clock())
    if not any(result.is_new for result in results):
        return context.redirect("/settings/import", "That was undone already.")
    context.site.jobs.start("import", context.home, *UPDATE_TABLES)
    return context.redirect("/settings/import", "The import is undone. Importing the file again brings it back.")


def rename(context: RequestContext) -> Response:
    if context.view.directory.role(place_id := context.text("place")) != "imported":
        raise NotFound("No place from a file has this id.")
    imports.save_names(context.home, {business_of(place_id): imports.checked_name(context.text("name"))})
    context.refresh_tables()
    return context.redirect("/settings/places", "Saved.")


def _business_names(context: RequestContext) -> list[str]:
    shown = {} if context.is_empty else context.view.directory.shown
    return sorted({name for place_id, name in shown.items() if is_google(place_id)})


def _business_choices(names: Sequence[str]) -> dict[str, str]:
    return (
        {"": "Not chosen", _ALL: "All, each as a place of its own", **{name: name for name in names}} if names else {}
    )


def _changed(context: RequestContext, shown: ImportDraft) -> ImportDraft:
    chosen = {position: context.text(f"column-{position}") for position in range(len(shown.columns))}
    draft = shown.with_fields({position: name for position, name in chosen.items() if name in OFFERED})
    site, pick = context.text("site"), context.text("pick")
    options = replace(
        draft.options,
        site=site if site in SITE_NAMES else None,
        pick=pick if pick not in ("", _ALL) else None,
        each_business=pick == _ALL,
    )
    return replace(draft, business=context.text("business"), options=options)


def _read(context: RequestContext, draft: ImportDraft, known: KnownPlaces) -> list[Export]:
    """Reads every file before any is stored, so that a bad one leaves no half-import."""
    with blaming("business"):
        target = None if draft.options.each_business else _target(context, draft.business, known)
    now = context.home.clock()
    return [
        read_export(each.content, each.name, target=target, now=now, options=draft.options, known=known)
        for each in draft.uploads
    ]


def _target(context: RequestContext, text: str, known: KnownPlaces) -> Target | None:
    if not text:
        return None
    if (
        is_link(text)
        or (text in known.names and not known.by_name(text))
        or (text[:4] == "ChIJ" and new_place_id(text))
    ):
        return Target(known.successor(context.view.directory.find(text, may_be_new=True)))
    return imports.target_named(text, known)


def _offered(columns: Sequence[Column]) -> list[Column]:
    """The columns that can be given a field, the unread first. Of a list's items, only the first is offered."""
    firsts: dict[str, Column] = {}
    for column in columns:
        if column.filled_count:
            firsts.setdefault(without_positions(column.heading), column)
    return sorted(firsts.values(), key=lambda column: column.field is not None)[:_COLUMNS_OFFERED]


def _places(file: Export, known: KnownPlaces) -> list[dict[str, object]]:
    places = []
    for contents in contents_by_place(file.pulls):
        business_id = business_of(known.successor(contents.place_id))
        name = file.new_names.get(business_id) or known.names.get(business_id) or contents.name or business_id
        site = SITE_NAMES[site_of(contents.place_id)]
        places.append({"contents": contents, "name": name, "site": site, "is_new": business_id not in known.names})
    return places


def _store(context: RequestContext, draft: ImportDraft, files: Sequence[Export]) -> Response:
    if draft.preset:
        choices.save_settings(context, {"preset": draft.preset})
    home = prepare_home(context.home.reread())
    imports.save_names(home, {key: name for file in files for key, name in file.new_names.items()})
    with context.site.editing:
        results = imports.archive_files(context.view.archive, files, home.clock(), home.actor)
    job = context.site.jobs.start("import", context.home, *UPDATE_TABLES)
    job.problems["warning"] += (warning for file in files for warning in file.warnings)
    if not (pulls := [result.pull for result in results if result.is_new]):
        return context.redirect("/activity", "That was imported already.")
    count = sum(len(contents.reviews) for contents in contents_by_place(pulls))
    undoing = _UNDO, {"pulls": " ".join(pull.pull_id for pull in pulls)}
    return context.redirect("/activity", f"{counted(count, 'review')} imported.", undoing)


ROUTES = [
    *(get(path, form, role=Role.OPERATOR) for path in _PATHS),
    *(post(path, take_files, form, max_bytes=MAX_FILE_BYTES, role=Role.OPERATOR) for path in _PATHS),
    post(_UNDO, undo, role=Role.OPERATOR),
    post("/settings/import/name", rename, role=Role.OPERATOR),
]
